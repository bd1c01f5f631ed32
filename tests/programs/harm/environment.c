// Prints its environment, and then runs its arguments, if it has any.
#include <stdio.h>
#include <unistd.h>

extern char **environ;

__attribute__((noipa)) void show(void) {
    for (char **entry = environ; *entry; entry++) puts(*entry);
    fflush(stdout);
}

int main(int argc, char **argv) {
    show();
    return argc > 1 && execv(argv[1], argv + 1);
}
