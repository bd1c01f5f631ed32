#include "guest/zones/copy.h"

#include "core/base/decimal.h"
#include "core/base/own_module.h"
#include "core/ring/arena.h"

#include <dlfcn.h>
#include <libintl.h>
#include <stdlib.h>

enum { NAME_SIZE = 32 };

bool tl_copy_is_permanent(void) {
    return tl_shared_library_mark || tl_own_module_came_with_program();
}

void tl_copy_stay_loaded(void) {
    Dl_info own;
    if (tl_copy_is_permanent() || !dladdr((void *)tl_copy_stay_loaded, &own)) return;
    /* Naming dlopen would make the linker warn every static program. */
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

void tl_copy_publish_library(const struct tl_library *library) {
    char value[NAME_SIZE];
    *tl_spell_decimal(value, (uintptr_t)library) = '\0';
    bind_value(value);
}

struct tl_library *tl_copy_find_library(void) {
    const char *value = bind_value(NULL);
    return value ? (struct tl_library *)strtoull(value, NULL, 10) : NULL;
}
