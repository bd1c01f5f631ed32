/* Does little but what is recorded, and prints the nanoseconds of CPU time that this took. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickline/tickline.h>
#include <time.h>
#include <unistd.h>

__attribute__((noipa)) int greet(int times, const char *name) {
    return times + *name;
}

static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    int fd = open("/dev/null", O_WRONLY), count = atoi(argv[2]);
    bool calls = !strcmp(argv[1], "calls"), blocks = !strcmp(argv[1], "blocks"),
         zones = !strcmp(argv[1], "zones");
    long start = cpu_ns();
    for (int i = 0; i < count; i++) {
        if (calls) {
            greet(i, "world");
        } else if (blocks) {
            void *volatile block = malloc(40);
            free(block);
        } else if (zones) {
            TL_ZONE("step");
        } else if (write(fd, "x", 1) != 1) {
            return 1;
        }
    }
    printf("%ld\n", cpu_ns() - start);
}
