// Prints the nanoseconds that each of so many one-byte writes to /dev/null takes.
#include "timing.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    int fd = open("/dev/null", O_WRONLY);
    double start = now_ns();
    for (long i = 0; i < count; i++)
        if (write(fd, "x", 1) != 1) return 1;
    printf("%f\n", (now_ns() - start) / (double)count);
}
