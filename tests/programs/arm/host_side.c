// Preloaded into qemu itself, to answer syscalls.h. QEMU_PAGESIZE is qemu's own setting.
#define _GNU_SOURCE
#include "syscalls.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t page_size = 4096;

__attribute__((constructor)) static void read_page_size(void) {
    const char *text = getenv("QEMU_PAGESIZE");
    if (text) page_size = strtoul(text, NULL, 10);
}

// qemu maps the program's code as data, and the recorder names samples by the executable mappings alone.
void *mmap64(void *start, size_t size, int protection, int flags, int fd, off64_t offset) {
    if (fd >= 0 && protection == PROT_READ && (flags & MAP_FIXED)) protection |= PROT_EXEC;
    return (void *)syscall(SYS_mmap, start, size, protection, flags, fd, offset);
}

int mprotect(void *start, size_t size, int protection) {
    return (int)syscall(SYS_mprotect, start, size, protection | (protection == PROT_READ ? PROT_EXEC : 0));
}

int msync(void *start, size_t size, int flags) {
    if (flags != EMULATED_CHECK_ALIGNMENT && flags != EMULATED_WIPE_ON_FORK)
        return (int)syscall(SYS_msync, start, size, flags);
    if ((uintptr_t)start % page_size) {
        errno = EDOM;
        return -1;
    }
    return flags == EMULATED_WIPE_ON_FORK
               ? madvise(start, (size + page_size - 1) & -page_size, MADV_WIPEONFORK)
               : 0;
}
