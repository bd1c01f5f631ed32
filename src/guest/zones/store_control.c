/* The public calls that switch the program's own store on and off, limit it and clear it. */
#include "guest/zones/send.h"
#include "guest/zones/start.h"
#include "guest/zones/store.h"

#include <errno.h>

static void note_switch(struct tl_library *library, bool enabled) {
    uint64_t now = tl_clock_read(library->clock);
    if (!enabled)
        library->kept_until = now;
    else if (library->kept_until <= library->wiped_on_fork.store.cleared_at)
        library->kept_from = now;
}

void tickline_set_enabled(bool enabled) {
    struct tl_library *library = tl_library();
    if (!library) return;
    uint64_t signals = tl_library_lock(library);
    if (enabled && !library->mapped_blocks) tl_store_map(library);
    if (library->mapped_blocks && enabled != !!(library->attach_control.active & TL_TO_MEMORY))
        note_switch(library, enabled);
    if (enabled && library->mapped_blocks)
        library->attach_control.active |= TL_TO_MEMORY;
    else
        library->attach_control.active &= ~(uint32_t)TL_TO_MEMORY;
    tl_subscribe_capture(library);
    tl_library_unlock(library, signals);
}

bool tickline_is_enabled(void) {
    return tl_routes(tl_library());
}

bool tickline_is_keeping(void) {
    const struct tl_library *library = tl_library();
    return library && (library->attach_control.active & TL_TO_MEMORY);
}

int tickline_set_memory_limit(size_t bytes) {
    struct tl_library *library = tl_library();
    if (bytes < TL_LEAST_STORE_SIZE) return -EINVAL;
    if (!library) return -ENOMEM;
    uint64_t signals = tl_library_lock(library);
    int result = library->mapped_blocks ? -EBUSY : 0;
    if (!result) library->memory_limit = bytes;
    tl_library_unlock(library, signals);
    return result;
}

void tickline_clear(void) {
    struct tl_library *library = tl_library();
    if (!library || !library->mapped_blocks) return;
    uint64_t signals = tl_library_lock(library);
    library->wiped_on_fork.store.cleared_at = tl_clock_read(library->clock);
    library->wiped_on_fork.store.dropped = 0;
    tl_library_unlock(library, signals);
}
