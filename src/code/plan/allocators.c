#include "code/plan/allocators.h"

#include "core/base/compiler.h"
#include "core/base/text.h"

#include <string.h>

/* Those of jemalloc, tcmalloc, mimalloc, dlmalloc and rpmalloc, where they are built beside the C library's.
 */
static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", "dl", "rp"};

static const struct allocator_function {
    const char *name;
    enum tl_intercept intercept;
} functions[] = {
    {"malloc", TL_INTERCEPT_MALLOC},
    {"valloc", TL_INTERCEPT_MALLOC},
    {"pvalloc", TL_INTERCEPT_MALLOC},
    {"mallocx", TL_INTERCEPT_MALLOC},
    {"calloc", TL_INTERCEPT_CALLOC},
    {"memalign", TL_INTERCEPT_MEMALIGN},
    {"aligned_alloc", TL_INTERCEPT_MEMALIGN},
    {"posix_memalign", TL_INTERCEPT_POSIX_MEMALIGN},
    {"realloc", TL_INTERCEPT_REALLOC},
    {"rallocx", TL_INTERCEPT_REALLOC},
    {"xallocx", TL_INTERCEPT_XALLOCX},
    {"reallocarray", TL_INTERCEPT_REALLOCARRAY},
    {"free", TL_INTERCEPT_FREE},
    {"cfree", TL_INTERCEPT_FREE},
    {"free_sized", TL_INTERCEPT_FREE},
    {"free_aligned_sized", TL_INTERCEPT_FREE},
    {"dallocx", TL_INTERCEPT_FREE},
    {"sdallocx", TL_INTERCEPT_FREE},
};

/* The global operators, each as a stem and what may follow it. That leaves out placement forms. */
static enum tl_intercept operator_intercept(const char *symbol) {
    static const char *const tails[] = {
        "", "St11align_val_t", "RKSt9nothrow_t", "St11align_val_tRKSt9nothrow_t", "m", "mSt11align_val_t"};
    enum { TAILS_OF_NEW = 4 };
    bool is_new = tl_starts_with(symbol, "_Znwm") || tl_starts_with(symbol, "_Znam");
    if (!is_new && !tl_starts_with(symbol, "_ZdlPv") && !tl_starts_with(symbol, "_ZdaPv"))
        return TL_INTERCEPT_NONE;
    const char *tail = symbol + strlen(is_new ? "_Znwm" : "_ZdlPv");
    for (size_t i = 0; i < (is_new ? TAILS_OF_NEW : TL_COUNT(tails)); i++)
        if (strcmp(tail, tails[i]) == 0) return is_new ? TL_INTERCEPT_MALLOC : TL_INTERCEPT_FREE;
    return TL_INTERCEPT_NONE;
}

enum tl_intercept tl_allocator_intercept(const char *symbol) {
    if (tl_starts_with(symbol, "_Z")) return operator_intercept(symbol);
    const char *name = symbol;
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_starts_with(symbol, prefixes[i])) name = symbol + strlen(prefixes[i]);
    for (size_t i = 0; i < TL_COUNT(functions); i++)
        if (strcmp(name, functions[i].name) == 0) return functions[i].intercept;
    return TL_INTERCEPT_NONE;
}
