#include "guest/agent/hooks/guard.h"

#include "core/base/syscall.h"
#include "core/ring/fixed_state.h"

void (*tl_guarded_routines[TL_ROUTINES])(void);
_Static_assert(TL_ROUTINES == 8, "guard.S has as many guards");

/* The guards read these three. The storage is a thread's if its key, the salt and its id add up to 0. */
__thread uint64_t tl_guard_key __attribute__((tls_model("initial-exec")));
uint64_t tl_guard_salt;
ptrdiff_t tl_guard_tid_offset;

static ptrdiff_t room_offset;
static size_t room_size;

/* This is thread-local, not static: an earlier agent may still use the storage when this one has been
 * unmapped. */
static __thread uint64_t no_rseq __attribute__((tls_model("initial-exec")));

void tl_guard_start(const struct tl_agent_control *control) {
    tl_guard_salt = control->salt;
    tl_guard_tid_offset = control->tid_offset;
    room_offset = control->room_offset;
    room_size = control->room_size;
}

void tl_guard_enter(void) {
    char *thread_pointer = __builtin_thread_pointer();
    uint64_t key = -(tl_guard_salt + *(const uint32_t *)(thread_pointer + tl_guard_tid_offset));
    if (tl_guard_key == key) return;
    uint64_t signals = tl_signals_block_unless(tl_ring_forbids(TL_CALLS_MASK));
    if (tl_guard_key != key) {
        __builtin_memset(thread_pointer + room_offset, 0, room_size);
        atomic_signal_fence(memory_order_seq_cst);
        tl_ring_thread.epoch = UINT64_MAX;
        tl_ring_thread.rseq_cs = &no_rseq;
        atomic_signal_fence(memory_order_seq_cst);
        tl_guard_key = key;
        tl_ring_check_counter();
    }
    tl_signals_restore(signals);
}
