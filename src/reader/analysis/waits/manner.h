/* waits/ reads the waits and wakes of a capture, on whichever thread calls it. This file tells the uses of a
 * futex apart, by the functions of the system on the stack. */
#ifndef TL_READER_ANALYSIS_WAITS_MANNER_H
#define TL_READER_ANALYSIS_WAITS_MANNER_H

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

/* `stack` is that of a wait or a wake on a futex. */
enum tl_futex_use tl_futex_use_of(const struct tl_capture *capture, uint32_t stack);
/* Whether the wait is for a lock of any kind, so that its waker held what it waited for. */
bool tl_waits_for_lock(const struct tl_capture *capture, const struct tl_wait_event *wait);
/* One word for how the thread waited, as JSON has it: "lock", "condition", "pipe", "exit" and so on. */
const char *tl_wait_manner(const struct tl_capture *capture, enum tl_wait_kind kind, uint32_t stack);

#endif
