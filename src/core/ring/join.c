/* Maps a recorder's arena into this process, and unmaps it again. */
#include "core/base/seccomp.h"
#include "core/base/syscall.h"
#include "core/ring/claim.h"
#include "core/ring/pieces.h"
#include "core/ring/writer.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/mman.h>

static int map_arena(int id, bool joins) {
    struct tl_ring_state *state = tl_ring_state;
    int result = (int)tl_wipe_on_fork(&state->process, sizeof state->process);
    if (!result) result = tl_arena_map(&state->view, id);
    if (result) return result;
    tl_claim_prepare(!joins);
    state->may_unmap = joins;
    state->membership = joins ? TL_RING_JOINED : TL_RING_ATTACHED;
    return 0;
}

int tl_ring_attach(int id) {
    return map_arena(id, false);
}

int tl_ring_attach_named(const char *value) {
    int id = (int)tl_next_number(&value, 10);
    return tl_seccomp_filter_count() > tl_next_number(&value, 10) ? -EPERM : tl_ring_attach(id);
}

int tl_ring_join(int id, bool others_are_stopped) {
    if (tl_ring_arena()) return -EALREADY;
    return tl_ring_unmap(others_are_stopped) ? map_arena(id, true) : -EBUSY;
}

static bool restart_inline_writes(void) {
    return !TL_SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_RSEQ, 0, 0) &&
           !TL_SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ, 0, 0);
}

bool tl_ring_unmap(bool others_are_stopped) {
    struct tl_ring_state *state = tl_ring_state;
    tl_ring_leave();
    /* Sequentially consistent, as is tl_ring_hold: one of the two sees the other. */
    if (atomic_load(&state->process.holders)) return false;
    atomic_store(&state->process.starting, 0);
    atomic_store(&state->process.epoch, 0); /* again, as the last holder may have taken up the new one */
    if (state->may_unmap && others_are_stopped) tl_arena_unmap(&state->view);
    /* A kernel that lacks the barrier costs the process some address space. */
    if (state->may_unmap && !others_are_stopped && restart_inline_writes())
        tl_arena_retire(&state->view, state->blanks);
    state->may_unmap = false;
    return true;
}
