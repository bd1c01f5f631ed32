#include "recorder/sources/perf/sleeper_copy.h"

#include "core/unwind/native.h"
#include "recorder/system/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file says "running", or ends with the stack pointer and the program counter. */
static int read_registers(uint32_t pid, uint32_t tid, struct tl_registers *registers) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%u/task/%u/syscall", pid, tid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return -errno;
    ssize_t size = read(fd, text, sizeof text - 1);
    int code = errno;
    close(fd);
    if (size < 0) return -code;
    text[size] = '\0';
    char *pc = strrchr(text, ' ');
    const char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    if (!sp) return -EAGAIN;
    *registers = (struct tl_registers){.pc = strtoull(pc, NULL, 16)};
    tl_register_set(registers, TL_NATIVE_SP, strtoull(sp, NULL, 16));
    return registers->pc ? 0 : -EAGAIN;
}

/* The copy ends early where the mapped memory does. */
ssize_t tl_sleeper_copy(uint32_t pid, uint32_t tid, struct tl_registers *registers, void *stack) {
    int result = read_registers(pid, tid, registers);
    return result ? result : tl_proc_copy(tid, registers->values[TL_NATIVE_SP], stack, TL_MAX_STACK_COPY);
}
