/* Adapters: one library for each runtime, which reports its calls, allocations and collections on the
 * runtime's own threads. This is what they all have.
 *
 * An adapter is preloaded into each process of the recording, so it does nothing until its runtime calls it,
 * and reaches that only through dlsym. It holds a private copy of libtickline. */
#ifndef TL_GUEST_RUNTIMES_ADAPTER_H
#define TL_GUEST_RUNTIMES_ADAPTER_H

#include "core/base/compiler.h"

#include <tickline/runtime.h>

/* For what the runtime or the loader must find. */
#define TL_ADAPTER_EXPORT __attribute__((visibility("default")))

/* Each adapter defines this once. */
extern const struct tl_adapter {
    const char *name; /* of its row in recorder/preload/runtimes.c */
    const char *sign; /* a symbol that every version of the runtime exports, and the adapter does not */
} tl_adapter;

struct tl_api_symbol {
    const char *name;
    void *pointer; /* to the variable that gets the address */
};

/* For a struct `api` whose members are named after the runtime's functions. */
#define TL_IMPORT(api, function)                                                                             \
    { #function, (void *)&(api).function }

/* `library` is what dlsym takes. If a symbol is missing it refuses the runtime, and returns false. */
bool tl_adapter_import(void *library, const struct tl_api_symbol *imports, size_t count);
/* Tells the recorder that the runtime is there but unsupported. The reason follows a colon. */
void tl_adapter_refuse(const char *format, ...) TL_PRINTF(1, 2);
/* Tells it that something will be missing from the capture. Just the first warning is kept. */
void tl_adapter_warn(const char *text);
/* Tells it that events will follow. False if nothing records this process: leave the runtime alone then. */
bool tl_adapter_attach(void);
/* Whether the user has given any -f. */
bool tl_adapter_has_patterns(void);

/* Cuts what does not fit. Either text may be NULL. */
void tl_adapter_describe(tickline_description *description, const char *name, const char *file,
                         uint32_t line);
void tl_adapter_extend_name(tickline_description *description, const char *format, ...) TL_PRINTF(2, 3);

#endif
