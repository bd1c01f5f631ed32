// Listens on the port in its argument, prints that port or the errno, and obeys each line of its input.
#define _GNU_SOURCE
#include <tickline/listen.h>
#include <tickline/tickline.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void work(void) {
    TL_FRAME_MARK();
    for (int i = 0; i < 3; i++) {
        char name[] = {'j', 'o', 'b', (char)('0' + i), '\0'};
        TL_ZONE(name);
        TL_ZONE("step");
        usleep(1000);
    }
    TL_FRAME_MARK();
}

/* More than the kernel will buffer for a client that does not read. */
static void flood(void) {
    static const char data[TICKLINE_MAX_DATA];
    for (int i = 0; i < 500; i++) TL_VALUES("data", data, sizeof data);
}

static const char *obey(const char *line) {
    if (strcmp(line, "work\n") == 0) work();
    if (strcmp(line, "flood\n") == 0) flood();
    if (strcmp(line, "stop\n") == 0) tickline_listen_stop();
    if (strcmp(line, "close\n") == 0) closefrom(3);
    if (strcmp(line, "leave\n") == 0) pthread_exit(NULL);
    if (strcmp(line, "enabled\n") == 0) return tickline_is_keeping() ? "yes" : "no";
    if (strcmp(line, "fault\n") == 0) return tickline_listen_error() ? tickline_listen_error() : "none";
    if (strcmp(line, "fork\n") == 0) {
        if (fork()) return NULL;
        puts(tickline_listen_port() ? "child listens" : "child does not listen");
        tickline_listen_stop();
        pause();
    }
    return "done";
}

int main(int argc, char **argv) {
    setlinebuf(stdout);
    int result = tickline_listen_start(NULL, (uint16_t)strtol(argv[argc - 1], NULL, 10));
    printf("%d\n", result ? result : tickline_listen_port());
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        const char *answer = obey(line);
        if (answer) puts(answer);
    }
}
