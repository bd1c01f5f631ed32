/* Changes code while every other thread of the process stands still, outside the bytes that change.
 *
 * A helper process holds them with ptrace. Unlike a signal, that reaches threads that block signals and cuts
 * no sleep short. */
#ifndef TL_GUEST_PATCH_STOP_H
#define TL_GUEST_PATCH_STOP_H

#include <stdbool.h>
#include <stdint.h>

/* Both functions may run in the helper, which shares our memory, and may call no library. */
struct tl_stop {
    bool (*is_in_the_way)(void *context, uint64_t address);
    void (*work)(void *context);
    void *context;
    uint64_t signal_return; /* where signal handlers return to; or 0 */
};

/* Returns 0 once the work is done; -EPERM if ptrace is refused, as under a debugger; -EBUSY if a thread stays
 * in the way. */
int tl_stop_threads(const struct tl_stop *stop);

#endif
