#include "guest/zones/library.h"

#include "core/base/mapping.h"

enum { LOCK_WAIT_MS = 1 };
enum { UNLOCKED, LOCKED, CONTENDED };

struct tl_library *tl_started_library, *tl_quick_library;

uint64_t tl_library_lock(struct tl_library *library) {
    uint64_t signals = tl_signals_block_unless(tl_library_forbids(library, TL_CALLS_MASK));
    _Atomic uint32_t *lock = &library->wiped_on_fork.lock;
    if (atomic_compare_exchange_strong(lock, &(uint32_t){UNLOCKED}, LOCKED)) return signals;
    /* The wait is timed, as the holder may be forbidden to wake it. */
    while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
        if (!tl_library_forbids(library, TL_CALLS_FUTEX)) tl_futex_wait(lock, CONTENDED, LOCK_WAIT_MS);
    return signals;
}

void tl_library_unlock(struct tl_library *library, uint64_t signals) {
    _Atomic uint32_t *lock = &library->wiped_on_fork.lock;
    if (atomic_exchange(lock, UNLOCKED) == CONTENDED && !tl_library_forbids(library, TL_CALLS_FUTEX))
        tl_futex_wake(lock);
    tl_signals_restore(signals);
}

void *tl_library_map(const struct tl_library *library, size_t size) {
    void *pages = tl_library_forbids(library, TL_CALLS_MAP) ? NULL : tl_pages_map_plainly(size);
    if (pages && !tl_library_forbids(library, TL_CALLS_OTHER)) tl_pages_unlock(pages, size);
    return pages;
}

void *tl_take_room(struct tl_library *library, size_t size) {
    size = TL_ROUND_UP(size, sizeof(void *));
    if (size > library->room_left) {
        char *more = tl_library_map(library, TL_ROOM_STEP);
        if (!more) return NULL;
        library->room = more;
        library->room_left = TL_ROOM_STEP;
    }
    library->room_left -= size;
    library->room += size;
    return library->room - size;
}

const char *tickline_version(void) {
    return TL_VERSION;
}
