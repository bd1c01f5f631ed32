// Runs itself again through syscall(), by execve and then by execveat.
// build:
// exit: 0
// calls: main 3
// unfinished: main
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

extern char **environ;

int main(int argc, char **argv) {
    if (argc == 1) syscall(SYS_execve, argv[0], (char *[]){argv[0], "2", NULL}, environ);
    if (argc == 2) syscall(SYS_execveat, AT_FDCWD, argv[0], (char *[]){argv[0], "2", "3", NULL}, environ, 0);
    return argc != 3;
}
