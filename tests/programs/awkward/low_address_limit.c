// Allows itself little address space and few descriptors, then starts again under those limits.
// build:
// exit: 0
// calls: mix 300
// unfinished: main
#include "confined.h"
#include <stdlib.h>
#include <sys/resource.h>

static void *volatile block;

int main(int argc, char **argv) {
    if (argc > 1) return (block = malloc(64 << 20)) ? work_confined() : 1;
    setrlimit(RLIMIT_AS, &(struct rlimit){256 << 20, 256 << 20});
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){8, 8});
    return execl(argv[0], argv[0], "limited", NULL);
}
