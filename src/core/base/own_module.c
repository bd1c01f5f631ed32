#include "core/base/own_module.h"

#include <link.h>
#include <stdint.h>
#include <sys/auxv.h>

enum { GO_ON, PERMANENT, TRANSIENT };

static bool holds_this_code(const struct dl_phdr_info *module) {
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)holds_this_code - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

/* The loader's list of modules begins with the program. Whatever precedes the loader in it was loaded at
 * startup too. */
static int judge(struct dl_phdr_info *module, size_t size, void *seen) {
    (void)size;
    uintptr_t loader = getauxval(AT_BASE);
    bool came_with_program = (*(int *)seen)++ ? loader && module->dlpi_addr != loader
                                              : (uintptr_t)module->dlpi_phdr == getauxval(AT_PHDR);
    if (!came_with_program) return TRANSIENT;
    return holds_this_code(module) ? PERMANENT : GO_ON;
}

bool tl_own_module_came_with_program(void) {
    return dl_iterate_phdr(judge, &(int){0}) == PERMANENT;
}
