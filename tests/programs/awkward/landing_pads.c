// A library whose indirect branches are guarded: calls must still find its landing pads, and a call that
// misses one must still fault.
// processor: aarch64
// build:
// build-linked: -shared -fPIC -nostartfiles -mbranch-protection=standard -DLIBRARY
// exit: 0
// calls: leaf 2000
// calls: signing 1000
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>

#ifdef LIBRARY
int leaf(int x) {
    return x * 3;
}

int signing(int (*function)(int), int x) {
    return function(x) + 1;
}
#else
int leaf(int x), signing(int (*function)(int), int x);

static sigjmp_buf faulted;

static void on_fault(int number) {
    siglongjmp(faulted, number);
}

int main(void) {
    if (!(getauxval(AT_HWCAP2) & HWCAP2_BTI)) return 77;
    int (*volatile pointer)(int) = leaf;
    int sum = 0;
    for (int i = 0; i < 1000; i++) sum += pointer(i) + signing(pointer, i);
    printf("%d\n", sum);
    signal(SIGILL, on_fault);
    if (sigsetjmp(faulted, 1)) return 0;
    pointer = (int (*)(int))((char *)leaf + 4);
    pointer(0);
    return 1;
}
#endif
