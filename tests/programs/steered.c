// Does what each word of its arguments says, and then each word of its input; prints its process id after
// each.
//   a number: makes that many calls     wait: reads the next word inside a call     exit: ends with status 7
//   trap: ends with status 9 on the next SIGINT
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile unsigned long state = 1;

__attribute__((noipa)) void left(void) {
    state = state * 6364136223846793005 + 1;
}
__attribute__((noipa)) void right(void) {
    state = state * 2862933555777941757 + 3;
}

// In no fixed order, so that a capture grows with the number of calls.
__attribute__((noipa)) void work(long calls) {
    for (long i = 0; i < calls; i++) state >> 63 ? left() : right();
}

static void acknowledge(void) {
    printf("%d\n", getpid());
    fflush(stdout);
}

__attribute__((noipa)) int wait_inside(void) {
    acknowledge();
    char word[32];
    return scanf("%31s", word) + 1;
}

static void on_interrupt(int signo) {
    _exit(signo + 7);
}

static void obey(const char *word) {
    if (strcmp(word, "exit") == 0) exit(7);
    if (strcmp(word, "wait") == 0) wait_inside();
    if (strcmp(word, "trap") == 0) signal(SIGINT, on_interrupt);
    work(strtol(word, NULL, 10));
    acknowledge();
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) obey(argv[i]);
    for (char word[32]; scanf("%31s", word) == 1;) obey(word);
}
