// posix_spawn starts this program again, alternately with its environment and an empty one.
// build:
// exit: 0
// calls: launch 6
// calls: mix 606
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

extern char **environ;

__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa)) int launch(char *path, char **environment) {
    pid_t pid;
    int status;
    if (posix_spawn(&pid, path, NULL, NULL, (char *[]){path, "child", NULL}, environment)) return -1;
    waitpid(pid, &status, 0);
    return status;
}

int main(int argc, char **argv) {
    unsigned long sum = 0;
    if (argc > 1) {
        for (int i = 0; i < 100; i++) sum = mix(sum);
        return sum % 101;
    }
    char *empty[] = {NULL};
    for (int i = 0; i < 6; i++) sum = mix(sum + launch(argv[0], i % 2 ? empty : environ));
    printf("%lu\n", sum);
}
