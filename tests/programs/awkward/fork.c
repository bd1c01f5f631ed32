// Children return through frames entered before fork while the parent keeps working.
// build:
// exit: 0
// calls: split 8
// calls: mix 1700
// calls: child_work 8
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned long sum;

__attribute__((noipa)) void mix(int value) {
    sum = sum * 31 + value;
}
__attribute__((noipa)) int split(void) {
    return fork() == 0;
}

__attribute__((noipa)) int child_work(void) {
    for (int i = 0; i < 100; i++) mix(i * 3);
    return sum % 101;
}

int main(void) {
    for (int i = 0; i < 100; i++) mix(i);
    for (int child = 0; child < 8; child++) {
        if (split()) exit(child_work());
        for (int i = 0; i < 100; i++) mix(i);
        int status;
        wait(&status);
        sum += status;
    }
    printf("%lu\n", sum);
}
