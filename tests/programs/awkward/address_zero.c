// Code that refers to address 0 of its module, where a PIE has its header.
// build:
// exit: 0
// calls: offset_of 1
// calls: own_header 1
#include <elf.h>
#include <stdio.h>

extern const Elf64_Ehdr header __asm__("__ehdr_start");
extern char executable_start[] __asm__("__executable_start");

__attribute__((noipa)) long offset_of(const void *address) {
    return (const char *)address - executable_start;
}

__attribute__((noipa)) const Elf64_Ehdr *own_header(void) {
    return &header;
}

int main(void) {
    const void *volatile address = main;
    printf("%#lx %.3s\n", offset_of(address), (const char *)own_header()->e_ident + 1);
    return 0;
}
