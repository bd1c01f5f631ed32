#include "guest/copy.h"

#include "base/decimal.h"
#include "ring/arena.h"

#include <dlfcn.h>
#include <libintl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum { GO_ON, PERMANENT, TRANSIENT, NAME_SIZE = 32 };

static bool holds_this_code(const struct dl_phdr_info *module) {
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)holds_this_code - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    return false;
}

/* The list begins with the program. Whatever precedes the loader in it came with the program too. */
static int judge(struct dl_phdr_info *module, size_t size, void *seen) {
    (void)size;
    uintptr_t loader = getauxval(AT_BASE);
    bool came_with_program = (*(int *)seen)++ ? loader && module->dlpi_addr != loader
                                              : (uintptr_t)module->dlpi_phdr == getauxval(AT_PHDR);
    if (!came_with_program) return TRANSIENT;
    return holds_this_code(module) ? PERMANENT : GO_ON;
}

bool tl_copy_is_permanent(void) {
    return tl_shared_library_mark || dl_iterate_phdr(judge, &(int){0}) == PERMANENT;
}

void tl_copy_stay_loaded(void) {
    Dl_info own;
    if (tl_copy_is_permanent() || !dladdr((void *)tl_copy_stay_loaded, &own)) return;
    /* Naming it would make the linker warn every static program. */
    __typeof__(dlopen) *open_library = (__typeof__(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    if (open_library) open_library(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* gettext's table of domains is the one place where the C library keeps a named string for the life of the
 * process, safely among threads, and unseen by children. A null `value` only asks. */
static const char *bind_value(const char *value) {
    char name[NAME_SIZE] = "tickline-";
    *tl_spell_decimal(name + sizeof "tickline-" - 1, TL_ARENA_VERSION) = '\0';
    return bindtextdomain(name, value);
}

void tl_copy_bequeath(const struct tl_library *library) {
    char value[NAME_SIZE];
    *tl_spell_decimal(value, (uintptr_t)library) = '\0';
    bind_value(value);
}

struct tl_library *tl_copy_inherit(void) {
    const char *value = bind_value(NULL);
    return value ? (struct tl_library *)strtoull(value, NULL, 10) : NULL;
}
