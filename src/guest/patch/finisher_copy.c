/* Makes a copy of the finisher that is never unmapped. A plugin may be unloaded while a thread still waits in
 * its finisher, even one that its destructor has sent there. */
#include "core/hold/cut_call.h"

#include "core/base/mapping.h"

#include <elf.h>

/* A library of its own, whose one segment of code and constants needs no relocation. */
__asm__(".pushsection .rodata\n.balign 8\ntl_finisher_image:\n.incbin \"" TL_FINISHER_IMAGE
        "\"\n.popsection");
extern const Elf64_Ehdr tl_finisher_image __attribute__((visibility("hidden")));

uint64_t tl_finisher_copy(void) {
    static uint64_t entry;
    const volatile char *image = (const volatile char *)&tl_finisher_image;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)((uintptr_t)image + tl_finisher_image.e_phoff);
    while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) segment++;
    size_t size = segment->p_vaddr + segment->p_filesz;
    char *copy = entry ? NULL : tl_pages_map(size);
    if (!copy) return entry;
    for (size_t i = 0; i < size; i++) copy[i] = image[i];
    if (!TL_SYSCALL(mprotect, (long)copy, (long)size, PROT_READ | PROT_EXEC))
        entry = (uintptr_t)copy + tl_finisher_image.e_entry;
    return entry;
}
