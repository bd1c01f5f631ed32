/* Leaves a grandchild, which waits until its parent has gone and prints the new one. That then runs the
 * arguments, if there are any, with no environment. */
#include <stdio.h>
#include <unistd.h>

__attribute__((noipa)) void work(void) {
    usleep(300000);
}

int main(int argc, char **argv) {
    if (fork() || setsid() < 0) return 0;
    pid_t parent = getpid();
    if (fork()) _exit(0);
    while (getppid() == parent) usleep(100);
    dprintf(1, "%d\n", getppid());
    if (argc > 1) execve(argv[1], argv + 1, (char *[]){NULL});
    work();
}
