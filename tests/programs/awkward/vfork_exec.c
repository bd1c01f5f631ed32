// A vfork child makes calls on its parent's stack and then executes this program again.
// build:
// exit: 0
// calls: launch 5
// calls: replace_image 5
// calls: mix 505
// unfinished: replace_image
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

__attribute__((noipa)) void replace_image(char *path) {
    execl(path, path, "child", (char *)NULL);
    _exit(127);
}

__attribute__((noipa)) int launch(char *path) {
    int status;
    pid_t pid = vfork();
    if (pid == 0) replace_image(path);
    waitpid(pid, &status, 0);
    return status;
}

int main(int argc, char **argv) {
    unsigned long sum = 0;
    if (argc > 1) {
        for (int i = 0; i < 100; i++) sum = mix(sum);
        return sum % 101;
    }
    for (int i = 0; i < 5; i++) sum = mix(sum + launch(argv[0]));
    printf("%lu\n", sum);
}
