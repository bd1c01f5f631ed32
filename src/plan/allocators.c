#include "plan/allocators.h"

#include "base/compiler.h"
#include "base/text.h"

#include <string.h>

/* Those of jemalloc, tcmalloc, mimalloc, dlmalloc and rpmalloc, where they are built beside the C library's.
 */
static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", "dl", "rp"};

static const struct allocator_function {
    const char *name;
    enum tl_callout callout;
} functions[] = {
    {"malloc", TL_CALLOUT_MALLOC},
    {"valloc", TL_CALLOUT_MALLOC},
    {"pvalloc", TL_CALLOUT_MALLOC},
    {"mallocx", TL_CALLOUT_MALLOC},
    {"calloc", TL_CALLOUT_CALLOC},
    {"memalign", TL_CALLOUT_MEMALIGN},
    {"aligned_alloc", TL_CALLOUT_MEMALIGN},
    {"posix_memalign", TL_CALLOUT_POSIX_MEMALIGN},
    {"realloc", TL_CALLOUT_REALLOC},
    {"rallocx", TL_CALLOUT_REALLOC},
    {"xallocx", TL_CALLOUT_XALLOCX},
    {"reallocarray", TL_CALLOUT_REALLOCARRAY},
    {"free", TL_CALLOUT_FREE},
    {"cfree", TL_CALLOUT_FREE},
    {"free_sized", TL_CALLOUT_FREE},
    {"free_aligned_sized", TL_CALLOUT_FREE},
    {"dallocx", TL_CALLOUT_FREE},
    {"sdallocx", TL_CALLOUT_FREE},
};

/* The global operators, each as a stem and what may follow it. That leaves out placement forms. */
static enum tl_callout operator_callout(const char *symbol) {
    static const char *const tails[] = {
        "", "St11align_val_t", "RKSt9nothrow_t", "St11align_val_tRKSt9nothrow_t", "m", "mSt11align_val_t"};
    enum { TAILS_OF_NEW = 4 };
    bool is_new = tl_starts_with(symbol, "_Znwm") || tl_starts_with(symbol, "_Znam");
    if (!is_new && !tl_starts_with(symbol, "_ZdlPv") && !tl_starts_with(symbol, "_ZdaPv"))
        return TL_CALLOUT_NONE;
    const char *tail = symbol + strlen(is_new ? "_Znwm" : "_ZdlPv");
    for (size_t i = 0; i < (is_new ? TAILS_OF_NEW : TL_COUNT(tails)); i++)
        if (strcmp(tail, tails[i]) == 0) return is_new ? TL_CALLOUT_MALLOC : TL_CALLOUT_FREE;
    return TL_CALLOUT_NONE;
}

enum tl_callout tl_allocator_callout(const char *symbol) {
    if (tl_starts_with(symbol, "_Z")) return operator_callout(symbol);
    const char *name = symbol;
    for (size_t i = 0; i < TL_COUNT(prefixes); i++)
        if (tl_starts_with(symbol, prefixes[i])) name = symbol + strlen(prefixes[i]);
    for (size_t i = 0; i < TL_COUNT(functions); i++)
        if (strcmp(name, functions[i].name) == 0) return functions[i].callout;
    return TL_CALLOUT_NONE;
}
