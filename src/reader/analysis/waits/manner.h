/* waits/ reads the waits and wakes of a capture, on whichever thread calls it. This file tells the uses of a
 * futex apart, by the functions of the system on the stack. */
#ifndef TL_READER_ANALYSIS_WAITS_MANNER_H
#define TL_READER_ANALYSIS_WAITS_MANNER_H

#include "core/base/map.h"
#include "core/capture/capture.h"
#include "core/format/tick/events.h"

enum tl_futex_use {
    TL_FUTEX_UNKNOWN,
    TL_FUTEX_LOCK, /* a mutex, a read-write lock, a once, or a lock within stdio or malloc */
    TL_FUTEX_CONDITION,
    TL_FUTEX_SEMAPHORE,
    TL_FUTEX_BARRIER,
    TL_FUTEX_FUTURE,
    TL_FUTEX_CHANNEL,
    TL_FUTEX_JOIN,
};

/* `stack` is that of a wait or a wake on a futex. This and the next two take microseconds for a futex, so a
 * loop over many events uses tl_futex_uses. */
enum tl_futex_use tl_futex_use_of(const struct tl_capture *capture, uint32_t stack);
/* Whether the wait is for a lock of any kind, so that its waker held what it waited for. */
bool tl_waits_for_lock(const struct tl_capture *capture, const struct tl_wait_event *wait);
/* One word for how the thread waited, as JSON has it: "lock", "condition", "pipe", "exit" and so on. */
const char *tl_wait_manner(const struct tl_capture *capture, enum tl_wait_kind kind, uint32_t stack);
/* The same word. `use` counts only for a futex. */
const char *tl_manner_name(enum tl_wait_kind kind, enum tl_futex_use use);

/* Remembers the use of each stack. Set `capture`, and leave the rest zero. */
struct tl_futex_uses {
    const struct tl_capture *capture;
    struct tl_map by_stack;
};

enum tl_futex_use tl_known_futex_use(struct tl_futex_uses *uses, uint32_t stack);
bool tl_known_wait_for_lock(struct tl_futex_uses *uses, const struct tl_wait_event *wait);
void tl_futex_uses_release(struct tl_futex_uses *uses);

/* The stack from the innermost frame that is neither the system's nor a lock library's; 0 if there is none.
 */
uint32_t tl_stack_outside_libraries(const struct tl_capture *capture, uint32_t stack);
/* The stack from the library's function that the program called; `stack` itself if there is none. */
uint32_t tl_stack_at_library_call(const struct tl_capture *capture, uint32_t stack);

#endif
