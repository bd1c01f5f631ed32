/* Adds entries to the table of runtimes' handles, and resets them. */
#include "guest/zones/library.h"

/* Past this, a new handle is described each time. */
enum { MAX_HANDLES = 12 * TL_HANDLE_BUCKETS };

struct tl_handle *tl_handle_entry(struct tl_library *library, const tickline_runtime *runtime,
                                  const void *handle) {
    struct tl_handles *handles = &library->handles;
    struct tl_handle *entry = tl_handle_find(handles, runtime, handle);
    if (entry || handles->count >= MAX_HANDLES) return entry;
    uint64_t signals = tl_library_lock(library);
    entry = tl_handle_find(handles, runtime, handle);
    if (!entry && (entry = tl_take_room(library, sizeof *entry))) {
        struct tl_handle *_Atomic *bucket = &handles->buckets[tl_handle_bucket(handle)];
        *entry = (struct tl_handle){.handle = handle, .runtime = runtime, .next = *bucket};
        *bucket = entry;
        handles->count++;
    }
    tl_library_unlock(library, signals);
    return entry;
}

void tl_handles_forget_choices(struct tl_library *library) {
    for (size_t i = 0; library->handles.count && i < TL_HANDLE_BUCKETS; i++)
        for (struct tl_handle *entry = library->handles.buckets[i]; entry; entry = entry->next)
            entry->recorded = 0;
}
