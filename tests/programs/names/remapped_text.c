// Replaces its code with an anonymous copy, as programs do to run from huge pages, and then runs `hot`. With
// "wait" it says when it has, and runs until it is killed. With "other" it puts other code in a function's
// place.
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

extern char etext[];
volatile long sink;

__attribute__((noipa)) void hot(void) {
    for (long i = 0; i < 2000000; i++) sink += i;
}

// A function of whole pages, for other code to replace.
__asm__(".text\n.balign 65536\n.type replaced, @function\nreplaced: .fill 65536, 1, 0x55\n.size replaced, "
        "65536\n");
extern char replaced[];

static void remap(char *text, size_t size, const void *code, size_t code_size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, code, code_size);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, text);
    mprotect(text, size, PROT_READ | PROT_EXEC);
}

int main(int count, char **arguments) {
    const char *mode = count > 1 ? arguments[1] : "";
    if (!strcmp(mode, "other")) {
        // Some nops, and then: mov $1 << 30, %ecx; 1: dec %ecx; jnz 1b; ret
        char code[128];
        memset(code, 0x90, sizeof code);
        memcpy(code + 64, "\xb9\x00\x00\x00\x40\xff\xc9\x75\xfc\xc3", 10);
        remap(replaced, 65536, code, sizeof code);
        ((void (*)(void))replaced)();
        return 0;
    }
    char *text = (char *)(MIN((uintptr_t)main, (uintptr_t)hot) & ~4095UL);
    size_t size = (size_t)(etext - text + 4095) & ~4095UL;
    remap(text, size, text, size);
    puts("ready");
    fflush(stdout);
    for (int i = 0; i < 100 || *mode; i++) hot();
}
