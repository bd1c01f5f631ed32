// Stands for the reader's own program in the manual. A file called "changed" makes parse slower, and the
// argument "forever" keeps it running.
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static void spin(int rounds) {
    for (volatile int i = 0; i < rounds;) i = i + 1;
}

namespace db {
KEPT void query() {
    spin(5000);
}
} // namespace db

extern "C" KEPT void parse(int rounds) {
    spin(rounds);
}

extern "C" KEPT void serve(int id, int log, int rounds) {
    parse(rounds);
    db::query();
    if (write(log, "", 1) != 1) _exit(1);
    if (id == 500) usleep(60000);
}

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prctl(PR_SET_NAME, "main");
    int log = open("/dev/null", O_WRONLY), rounds = access("changed", F_OK) ? 3000 : 60000;
    for (int id = 0; id < 1000; id++) serve(id, log, rounds);
    if (argc < 2 || strcmp(argv[1], "forever") != 0) return 0;
    for (write(STDOUT_FILENO, "ready\n", 6);; usleep(1000)) serve(0, log, rounds);
}
