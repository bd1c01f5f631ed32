/* What runtimes' handles stand for. Finding one takes no lock; entries are added under the library's. */
#ifndef TL_GUEST_ZONES_HANDLES_H
#define TL_GUEST_ZONES_HANDLES_H

#include "core/base/compiler.h"

#include <stdatomic.h>
#include <tickline/runtime.h>

enum { TL_HANDLE_BITS = 15, TL_HANDLE_BUCKETS = 1 << TL_HANDLE_BITS };

/* In place of a site's number, for a method that the user has not chosen. */
enum { TL_NOT_CHOSEN = 1 };

struct tl_library;
struct tl_own_site;

/* An entry never moves or goes away. Each of its last three fields is 0 until it is needed. */
struct tl_handle {
    const void *handle;
    const tickline_runtime *runtime;
    struct tl_handle *next;        /* in its bucket */
    _Atomic uint32_t method, type; /* one more than the site's place in the library's table */
    _Atomic uint32_t recorded;     /* the method's site as events know it, or TL_NOT_CHOSEN */
};

struct tl_handles {
    _Atomic uint32_t count;
    struct tl_handle *_Atomic buckets[TL_HANDLE_BUCKETS];
};

TL_ALWAYS_INLINE size_t tl_handle_bucket(const void *handle) {
    return (uintptr_t)handle * 0x9e3779b97f4a7c15U >> (64 - TL_HANDLE_BITS);
}

/* NULL if it has no entry. */
TL_ALWAYS_INLINE struct tl_handle *tl_handle_find(const struct tl_handles *handles,
                                                  const tickline_runtime *runtime, const void *handle) {
    struct tl_handle *entry =
        atomic_load_explicit(&handles->buckets[tl_handle_bucket(handle)], memory_order_acquire);
    while (entry && TL_UNLIKELY(entry->handle != handle || entry->runtime != runtime)) entry = entry->next;
    return entry;
}

/* The same, but it adds the entry if need be. NULL if there is no room. */
struct tl_handle *tl_handle_entry(struct tl_library *library, const tickline_runtime *runtime,
                                  const void *handle);
/* Forgets which methods are chosen, as each recorder has patterns of its own. */
void tl_handles_forget_choices(struct tl_library *library);

/* The site of a method or a type, which is described if need be. NULL for no handle, or with no room. */
const struct tl_own_site *tl_handle_site(struct tl_library *library, const tickline_runtime *runtime,
                                         const void *handle, tickline_site_kind kind);
/* The method's site as events know it, or TL_NOT_CHOSEN. */
uint32_t tl_method_number(struct tl_library *library, const tickline_runtime *runtime, const void *method);

#endif
