// build: -Wl,-z,lazy
// Spends its time in the way that its first argument names.
#include "../samples/spin.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void inner(void) {
    for (int i = 0; i < 300000; i++) __asm__ volatile(""); /* the hot line */
}

static inline __attribute__((always_inline)) void middle(void) {
    inner();
}

__attribute__((noipa)) static void outer(void) {
    for (double end = cpu_milliseconds() + 150; cpu_milliseconds() < end;) middle();
}

__attribute__((noipa)) static void handler(int number) {
    (void)number;
    spin(150);
}

__attribute__((noipa)) static void interrupted(void) {
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
    __asm__ volatile("");
}

__attribute__((noipa)) static void read_clock(void) {
    struct timespec now;
    for (double end = cpu_milliseconds() + 150; cpu_milliseconds() < end;)
        for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

static void leave(int number) {
    (void)number;
    _exit(0);
}

/* Some processors never stop at a single jump, so this leads a PLT entry back to itself. */
__attribute__((noipa)) static void call_library(void) {
    char *entry;
    int distance;
    __asm__("lea getppid@plt(%%rip), %0" : "=r"(entry));
    char *jump = memchr(entry, 0xff, 16);
    memcpy(&distance, jump + 2, sizeof distance);
    memcpy(jump + 6 + distance, (void *)&entry, sizeof entry);
    signal(SIGVTALRM, leave);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    getppid();
    __asm__ volatile("");
}

__attribute__((noipa)) int tiny(int number) {
    return number * number + 12345;
}

__attribute__((noipa)) static void call_tiny(void) {
    for (double end = cpu_milliseconds() + 300; cpu_milliseconds() < end;)
        for (int i = 0; i < 10000; i++) tiny(i);
}

/* "+PATH" loads and runs a library, and "-" unloads it. Anything else is for the shell. */
static void follow(char **steps) {
    for (void *library = NULL; *steps; steps++) {
        if (**steps == '+') {
            library = dlopen(*steps + 1, RTLD_NOW);
            if (!library) exit(1);
            ((void (*)(void))dlsym(library, "enter"))();
        } else if (**steps == '-') {
            dlclose(library);
        } else if (system(*steps)) {
            exit(1);
        }
    }
}

int main(int count, char **arguments) {
    if (count < 2) return 2;
    if (!strcmp(arguments[1], "inlined")) outer();
    if (!strcmp(arguments[1], "signal")) interrupted();
    if (!strcmp(arguments[1], "vdso")) read_clock();
    if (!strcmp(arguments[1], "plt")) call_library();
    if (!strcmp(arguments[1], "hooked")) call_tiny();
    if (!strcmp(arguments[1], "steps")) follow(arguments + 2);
    return 0;
}
