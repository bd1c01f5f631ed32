/* Tells which wake has ended which wait on a futex. A wake says how many threads it has woken, and the kernel
 * wakes them in the order in which they came. Times are ticks. */
#ifndef TL_RECORDER_SOURCES_CALLS_FUTEXES_H
#define TL_RECORDER_SOURCES_CALLS_FUTEXES_H

#include "core/base/map.h"
#include "recorder/sources/calls/channels.h"

/* One open call's part in a futex. It must not move. */
struct tl_futex_user {
    struct tl_futex *futex;
    struct tl_futex_user *earlier, *later; /* among the waiters */
    uint64_t start;
    uint64_t address;
    bool is_waiter, may_be_shared;
};

struct tl_futex_wake {
    struct tl_act act;
    uint64_t held;
};

enum { TL_FUTEX_OFFSETS = 4096 / sizeof(uint32_t) };

/* All zeros is a new one. */
struct tl_futexes {
    struct tl_map shared; /* by place */
    TL_ARRAY(struct tl_futex *) spare;
    /* The latest wake that no wait has claimed, of a futex that may be shared, by its offset in its page. */
    struct tl_stray_wake {
        struct tl_futex_wake wake;
        uint32_t left;
        bool has_place;
    } strays[TL_FUTEX_OFFSETS];
};

/* Fill in the last four members of `use` first. `place` is from shared_memory.h, or 0 to find the futex by
 * its address in `own`, the process's table. A waker also gives its act, and the most threads that it wakes.
 */
void tl_futex_begin(struct tl_futexes *futexes, struct tl_map *own, uint64_t place, struct tl_futex_user *use,
                    struct tl_act act, uint32_t most);
void tl_futex_end_wake(struct tl_futexes *futexes, struct tl_futex_user *use, struct tl_act act,
                       uint32_t woken);
/* For a wait that was woken. Its act has no thread if no wake is known. `*is_stray` is set if the wake was
 * matched by its offset alone. */
struct tl_futex_wake tl_futex_claim(struct tl_futexes *futexes, const struct tl_futex_user *use,
                                    bool *is_stray);
/* The place or the address. */
uint64_t tl_futex_key(const struct tl_futex_user *use);
/* Ends any use. */
void tl_futex_leave(struct tl_futexes *futexes, struct tl_futex_user *use);
/* Call it once no use is left. */
void tl_futexes_release(struct tl_futexes *futexes);

#endif
