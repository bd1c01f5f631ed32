/* Uses the CPU in the way that its argument names. */
#define _GNU_SOURCE
#include "../pin.h"
#include "spin.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SPINNER(name, milliseconds)                                                                          \
    __attribute__((noipa)) void name(void) {                                                                 \
        spin(milliseconds);                                                                                  \
    }

SPINNER(sixty, 120)
SPINNER(thirty, 60)
SPINNER(ten, 20)
SPINNER(in_thread, 100)
SPINNER(in_child, 100)
SPINNER(in_handler, 100)
SPINNER(before_exec, 100)
SPINNER(after_exec, 100)
SPINNER(briefly, 0.2)

static char *program;
static volatile int calls;

static void *run_named(void *name) {
    pthread_setname_np(pthread_self(), name);
    in_thread();
    return NULL;
}

static void *run_briefly(void *unused) {
    briefly();
    return unused;
}

static void *run_exec(void *unused) {
    before_exec();
    execl(program, program, "after-exec", NULL);
    return unused;
}

static void run_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, function, argument);
    pthread_join(thread, NULL);
}

static void family(void) {
    run_thread(run_named, "first");
    run_thread(run_named, "second");
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);
}

static void on_signal(int number) {
    in_handler();
    calls += number;
}

__attribute__((noipa)) void interrupted(void) {
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    calls++;
}

__attribute__((noipa)) void tiny(void) {
    calls++;
}

__attribute__((noipa)) void call_often(void) {
    for (int i = 0; i < 5000000; i++) tiny();
}

static void in_kernel(void) {
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    while (cpu_milliseconds() < 300)
        if (read(fd, zeros, sizeof zeros) < 0) abort();
}

/* Works on while the recorder, its parent, is stopped: on one CPU and then on another. */
static void outrun(int first_cpu, int second_cpu) {
    pin_to(first_cpu);
    kill(getppid(), SIGSTOP);
    spin(200);
    pin_to(second_cpu);
    spin(100);
    kill(getppid(), SIGCONT);
    spin(100);
}

int main(int argc, char **argv) {
    program = argv[0];
    const char *how = argv[argc - 1];
    for (int round = 0; !strcmp(how, "split") && round < 4; round++) sixty(), thirty(), ten();
    for (int round = 0; !strcmp(how, "short-threads") && round < 600; round++) run_thread(run_briefly, NULL);
    if (!strcmp(how, "family")) family();
    if (!strcmp(how, "signal")) interrupted();
    if (!strcmp(how, "calls")) call_often();
    if (!strcmp(how, "kernel")) in_kernel();
    if (!strcmp(how, "outrun")) outrun(atoi(argv[1]), atoi(argv[2]));
    if (!strcmp(how, "exec")) run_exec(NULL);
    if (!strcmp(how, "thread-exec")) run_thread(run_exec, NULL);
    if (!strcmp(how, "after-exec")) after_exec();
    printf("%d\n", getpid());
}
