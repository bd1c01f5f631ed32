/* Does a little of all that a profile shows. With "deep" it recurses far and exits from within. */
#define _GNU_SOURCE
#include "../samples/spin.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noipa)) void burn(void) {
    spin(40);
}

__attribute__((noipa)) void descend(int levels) {
    if (levels > 1)
        descend(levels - 1);
    else
        burn();
    __asm__ volatile("");
}

__attribute__((noipa)) void allocate(void) {
    for (int i = 0; i < 10; i++) {
        free(kept);
        kept = malloc(1000);
    }
}

__attribute__((noipa)) void *assist(void *unused) {
    pthread_setname_np(pthread_self(), "assistant");
    burn();
    usleep(20000);
    return unused;
}

__attribute__((noipa)) void leave_early(void) {
    descend(1500);
    _exit(0);
}

int main(int argc, char **argv) {
    if (argv[argc - 1][0] == 'd') leave_early();
    descend(3);
    allocate();
    pthread_t thread;
    return pthread_create(&thread, NULL, assist, NULL) || pthread_join(thread, NULL);
}
