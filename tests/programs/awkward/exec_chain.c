// Replaces itself through each kind of exec, with an environment that it has cleared or chosen.
// build:
// exit: 5
// calls: mix 600
// unfinished: main through
#define _GNU_SOURCE
#include "mix.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int stage = argc > 1 ? argv[1][0] - '0' : 0;
    char next[] = {'1' + stage, 0}, *arguments[] = {argv[0], next, NULL}, *chosen[] = {"ONLY=this", NULL};
    printf("%lu\n", mix_times(stage, 100));
    for (char **entry = environ; stage && *entry; entry++) puts(*entry);
    fflush(stdout);
    clearenv();
    switch (stage) {
    case 0: return execl(argv[0], argv[0], next, NULL);
    case 1: return execve("/proc/self/exe", arguments, chosen);
    case 2: return execvp(argv[0], arguments);
    case 3: return fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), arguments, chosen);
    case 4: return execle(argv[0], argv[0], next, NULL, chosen);
    default: return stage;
    }
}
