/* A module's functions, from its symbol tables, its separate debug file and .eh_frame. */
#ifndef TL_CODE_SYMBOLS_FUNCTIONS_H
#define TL_CODE_SYMBOLS_FUNCTIONS_H

#include "code/symbols/module.h"

#define TL_NO_FUNCTION UINT32_MAX

/* One run of code. PLT entries are left out. */
struct tl_function {
    uint64_t start, end;
    const char **symbols;  /* every alias, as linked, without @VERSION; the best known first */
    uint32_t symbol_count; /* 0 in stripped code */
    /* The index of the function that stands for this one in reports: itself, unless it is a compiler's clone
     * (.isra, .constprop, .part, .lto_priv, .llvm...), when all of one source function share one. */
    uint32_t original;
    bool is_part;         /* a .part clone: the rest of a function whose beginning was split off */
    bool is_cold;         /* named .cold: a piece of another function, entered by a jump */
    bool is_resolver;     /* its symbols are STT_GNU_IFUNC: it picks the function that they stand for */
    bool is_signal_frame; /* its unwind information marks it as a signal trampoline */
};

/* By address; none overlap. */
struct tl_functions {
    struct tl_function *items;
    size_t count;
};

/* The first call reads them. Later calls change nothing, so any thread may make those. */
const struct tl_functions *tl_module_functions(struct tl_module *module);
/* The one whose range holds `address`, or NULL. */
const struct tl_function *tl_function_at(struct tl_module *module, uint64_t address);
/* The index of the function that holds an address, or TL_NO_FUNCTION. */
uint32_t tl_function_index(struct tl_module *module, uint64_t address);

/* Where the run of code that holds `address` ends; `address` itself if no function can be there. */
uint64_t tl_module_code_limit(const struct tl_module *module, uint64_t address);
/* Whether it is part of one of tickline's libraries, shared or linked in. */
bool tl_is_own_function(const struct tl_module *module, const struct tl_function *function);

/* A symbol as people write it: demangled (C++, Rust), without parameters, return type, hash or clone suffix.
 * Free with tl_free. */
char *tl_symbol_name(const char *symbol);
/* Demangled with its parameters, to tell overloads apart; "" if it is not mangled. Free with tl_free. */
char *tl_symbol_signature(const char *symbol);
/* The name of its first symbol, or "libfoo.so+0x1a2b0". Free with tl_free. */
char *tl_function_name(const struct tl_module *module, const struct tl_function *function);

#endif
