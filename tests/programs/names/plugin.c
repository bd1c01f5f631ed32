// build: -shared -fPIC
// A library whose one busy function is named by -DWORK.
#include "../samples/spin.h"

__attribute__((noipa)) static void WORK(void) {
    spin(150);
}

void enter(void) {
    WORK();
    __asm__ volatile("");
}
