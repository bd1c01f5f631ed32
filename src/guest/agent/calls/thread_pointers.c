#include "guest/agent/calls/thread_pointers.h"

#include "core/base/cpu.h"
#include "guest/agent/calls/end_of_waits.h"

#include <sched.h>
#include <sys/syscall.h>

enum { MOST_FOREIGN = 32 };

_Atomic enum tl_trust tl_thread_pointer_trust;
static bool can_read;
static _Atomic uint64_t foreign[MOST_FOREIGN];
static _Atomic uint64_t foreign_count;

void tl_thread_pointers_start(const struct tl_arena *arena) {
    can_read = arena->can_read_thread_pointer;
    tl_thread_pointer_trust = TL_TRUSTS_ALL;
}

static bool is_listed(uint64_t pointer) {
    uint64_t count = foreign_count;
    for (size_t i = 0; i < TL_MIN(count, MOST_FOREIGN); i++)
        if (foreign[i] == pointer) return true;
    return false;
}

bool tl_thread_pointer_is_foreign(void) {
    return is_listed(tl_thread_pointer());
}

/* The calls that are under way will get no end, and must not be taken for a hang. */
static void trust_none(void) {
    bool may_write = tl_thread_pointer_is_trusted();
    tl_thread_pointer_trust = TL_TRUSTS_NONE;
    if (may_write) tl_tell_end_of_waits();
}

static void distrust(uint64_t pointer) {
    if (is_listed(pointer)) return;
    uint64_t place = can_read ? foreign_count++ : MOST_FOREIGN;
    if (place >= MOST_FOREIGN) {
        trust_none();
        return;
    }
    foreign[place] = pointer;
    atomic_compare_exchange_strong(&tl_thread_pointer_trust, &(enum tl_trust){TL_TRUSTS_ALL}, TL_TRUSTS_SOME);
}

void tl_thread_pointers_note_clone(long flags, long thread_pointer) {
    if (flags & CLONE_SETTLS)
        distrust((uint64_t)thread_pointer);
    else if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM) /* two tasks would write to one ring at once */
        distrust(can_read ? tl_thread_pointer() : 0);
}

void tl_thread_pointers_note_call(long number, const long *arguments) {
#ifdef SYS_arch_prctl
    enum { SET_THREAD_POINTER = 0x1002, CLONE_POINTER = 4 };
    if (number == SYS_arch_prctl && (int)arguments[0] == SET_THREAD_POINTER) distrust((uint64_t)arguments[1]);
#else
    enum { CLONE_POINTER = 3 };
#endif
    if (number == SYS_clone) tl_thread_pointers_note_clone(arguments[0], arguments[CLONE_POINTER]);
}
