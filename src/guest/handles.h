/* What runtimes' handles stand for. Finding one takes no lock; entries are added under the library's. */
#ifndef TL_GUEST_HANDLES_H
#define TL_GUEST_HANDLES_H

#include "base/compiler.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <tickline/runtime.h>

enum { TL_HANDLE_BITS = 19, TL_HANDLE_SLOTS = 1 << TL_HANDLE_BITS };

/* In place of a site's number, for a method that the user has not chosen. */
enum { TL_NOT_CHOSEN = 1 };

struct tl_library;
struct tl_own_site;

/* It never moves or goes away. Each of the last three is 0 until it is needed. */
struct tl_handle {
    alignas(32) const void *_Atomic handle; /* stored after the runtime */
    const tickline_runtime *runtime;
    _Atomic uint32_t method, type; /* one more than the site's place in the library's table */
    _Atomic uint32_t recorded;     /* the method's site as events know it, or TL_NOT_CHOSEN */
};

struct tl_handles {
    _Atomic uint32_t count;
    struct tl_handle slots[TL_HANDLE_SLOTS];
};

/* The handle's entry, or the empty one where it belongs. */
TL_ALWAYS_INLINE struct tl_handle *tl_handle_slot(struct tl_handles *handles, const tickline_runtime *runtime,
                                                  const void *handle, bool *found) {
    for (uint64_t i = (uintptr_t)handle * 0x9e3779b97f4a7c15U >> (64 - TL_HANDLE_BITS);; i++) {
        struct tl_handle *slot = &handles->slots[i % TL_HANDLE_SLOTS];
        const void *held = atomic_load_explicit(&slot->handle, memory_order_acquire);
        *found = held == handle && slot->runtime == runtime;
        if (TL_LIKELY(*found) || !held) return slot;
    }
}

/* The site of a method or a type, which is described if need be. NULL for no handle, or with no room. */
const struct tl_own_site *tl_handle_site(struct tl_library *library, const tickline_runtime *runtime,
                                         const void *handle, tickline_site_kind kind);
/* The method's site as events know it, or TL_NOT_CHOSEN. */
uint32_t tl_method_number(struct tl_library *library, const tickline_runtime *runtime, const void *method);
/* Each recorder has patterns of its own. */
void tl_handles_forget_choices(struct tl_library *library);

#endif
