/* A server of sorts, steered by its arguments: each is a step, and some take a number. */
#include <tickline/tickline.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile unsigned sink;

__attribute__((noipa)) void descend(int depth) {
    if (depth) descend(depth - 1);
    sink++;
}

__attribute__((noipa)) void leaf(void) {
    sink++;
}

__attribute__((noipa)) void serve(int sleep_ms) {
    descend(3);
    for (int i = 0; i < 200; i++) leaf();
    usleep((useconds_t)sleep_ms * 1000);
}

__attribute__((noipa)) void *job(void *unused) {
    leaf();
    return unused;
}

__attribute__((noipa)) void await_line(void) {
    puts("waiting");
    fflush(stdout);
    getchar();
}

/* Each takes a millisecond or so, and every fourth starts a thread. */
static void serve_many(int count) {
    for (int i = 0; i < count; i++) {
        serve(1);
        TL_FRAME_MARK();
        pthread_t thread;
        if (i % 4 == 0 && (pthread_create(&thread, NULL, job, NULL) || pthread_join(thread, NULL))) exit(1);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        int number = i + 1 < argc ? (int)strtol(argv[i + 1], NULL, 10) : 0;
        if (strcmp(step, "serve") == 0) serve_many(number);
        if (strcmp(step, "slow") == 0) serve(number);
        if (strcmp(step, "raise") == 0) raise(number);
        if (strcmp(step, "wait") == 0) await_line();
        if (strcmp(step, "save") == 0) printf("%d\n", tickline_save());
        for (int left = strcmp(step, "burst") == 0 ? number : 0; left; left--) leaf();
    }
    return 0;
}
