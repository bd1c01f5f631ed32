#include "guest/zones/attach.h"

#include "core/base/syscall.h"
#include "guest/zones/site_sharing.h"

#include <errno.h>
#include <string.h>

enum { UNMAP_TRIES = 8 };

static void send_chosen_name(const struct tl_guest_thread *thread) {
    tl_ring_write_event(&(struct tl_raw_event){.tag = TL_TAG(TL_SLOT_THREAD_NAME, 0),
                                               .size = (uint32_t)strlen(thread->name),
                                               .words = {1},
                                               .data = thread->name});
}

void tl_write_attached(const struct tl_raw_event *event) {
    struct tl_library *library = tl_started_library;
    struct tl_guest_thread *thread = tl_guest_thread(library);
    if (thread->named_in_attach != library->attach_count) {
        thread->named_in_attach = library->attach_count;
        if (*thread->name) send_chosen_name(thread);
    }
    tl_ring_write_event(event);
    if (library->attach_control.active & TL_TO_RECORDER && !tl_ring_arena()) tl_answer_attach();
}

/* If other threads are slow to finish their events, the next join unmaps the arena. */
static void leave(struct tl_library *library) {
    library->attach_control.active &= ~(uint32_t)TL_TO_RECORDER;
    library->is_early = false;
    tl_handles_forget_choices(library);
    for (int tries = UNMAP_TRIES; tries && !tl_ring_unmap(false); tries--) TL_SYSCALL(sched_yield, 0);
}

/* Returns 0 or a negative errno. */
static int join(struct tl_library *library, int arena_id) {
    if (library->attach_control.active & TL_TO_RECORDER) return -EALREADY;
    int result = library->is_early ? 0 : tl_ring_join(arena_id, false);
    if (result) return result;
    /* This is asked first, so that a recording that begins in between is not taken to have ended. */
    bool goes_on = tl_ring_arena_for_plans();
    const struct tl_arena_view *view = tl_ring_hold();
    library->is_early = goes_on && !view;
    if (library->is_early) return 0;
    if (!view) {
        leave(library);
        return 0; /* It had no event while the recording lasted, so none is missing. */
    }
    tl_sites_share_all(library, view);
    tl_ring_let_go();
    tl_handles_forget_choices(library);
    library->attach_count++;
    library->agent = NULL;
    library->recorder = tl_own_port(library);
    library->attach_control.active |= TL_TO_RECORDER;
    return 0;
}

void tl_answer_attach(void) {
    struct tl_library *library = tl_started_library;
    struct tl_attach_control *attach_control = &library->attach_control;
    uint64_t signals = tl_library_lock(library);
    uint32_t before = attach_control->active;
    while (!atomic_compare_exchange_weak(&attach_control->active, &before,
                                         (before | TL_ANSWERING) & ~(uint32_t)TL_ATTACH_REQUESTED))
        continue;
    if (before & TL_TO_RECORDER && !tl_recorder_calls(library)->arena()) leave(library);
    int arena_id = attach_control->arena_id;
    if (library->is_early && arena_id != tl_ring_state->view.id) leave(library);
    if (before & TL_ATTACH_REQUESTED && arena_id >= 0) attach_control->refusal = -join(library, arena_id);
    /* Each event asks again, so that zones begin at the very moment that hooks do. */
    if (library->is_early) attach_control->active |= TL_ATTACH_REQUESTED;
    tl_subscribe_capture(library);
    attach_control->active &= ~(uint32_t)TL_ANSWERING;
    tl_library_unlock(library, signals);
}
