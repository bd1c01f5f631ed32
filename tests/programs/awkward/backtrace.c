// backtrace() names exactly the real callers, with no frames added or missing.
// build: -rdynamic
// exit: 0
// calls: inner 10
// calls: middle 10
// calls: outer 10
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

__attribute__((noipa)) int inner(int print) {
    void *frames[32];
    int count = backtrace(frames, 32);
    for (int i = 0; print && i < 4 && i < count; i++) {
        Dl_info info;
        printf("%s ", dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?");
    }
    return count;
}

__attribute__((noipa)) int middle(int print) {
    return inner(print) + 1;
}
__attribute__((noipa)) int outer(int print) {
    return middle(print) + 1;
}

int main(void) {
    int sum = 0;
    for (int i = 0; i < 10; i++) sum += outer(i == 9);
    printf("%d\n", sum);
}
