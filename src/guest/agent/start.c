/* The agent starts before any other library, so that their constructors are recorded too. */
#include "guest/agent/start.h"

#include "core/ring/fixed_state.h"
#include "core/ring/guest_exports.h"
#include "guest/agent/calls/watch.h"
#include "guest/agent/exec/environment.h"
#include "guest/agent/heap/heap.h"
#include "guest/agent/hooks/budget.h"
#include "guest/agent/hooks/modules.h"
#include "guest/agent/hooks/taps.h"
#include "guest/agent/intercepts/unseen.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/module_table.h"
#include "guest/agent/process/pages.h"
#include "guest/agent/samples/timers.h"
#include "guest/agent/stacks/numbers.h"

TL_DEFINE_EXPORTS();

#define ROOMY_ADDRESS_SPACE (16ULL << 30)

void tl_start_probes(const struct tl_arena_view *view) {
    atomic_fetch_add(&view->arena->programs_started, 1);
    if (view->arena->has_budget) tl_ring_on_slow_call = tl_budget_poll;
    tl_pages_start(view);
    tl_taps_start(view);
    uint32_t wraps = view->arena->wraps;
    /* Waits are on by default, so their tables must not take address space that the program needs. */
    bool is_cramped = view->address_limit < ROOMY_ADDRESS_SPACE;
    if (wraps & (TL_WRAP_HEAP | TL_WRAP_WAITS))
        tl_stack_numbers_start(wraps & TL_WRAP_HEAP ? TL_ROOM_FOR_HEAP
                               : is_cramped         ? TL_LITTLE_ROOM
                                                    : TL_ROOM_FOR_CALLS);
    if (wraps & TL_WRAP_CALLS) tl_watch_start(view, is_cramped);
    tl_heap_start(view);
    tl_modules_start();
}

__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
    (void)argc;
    (void)argv;
    /* Other loaders give a constructor no arguments. */
    if (!tl_loader_is_known()) return;
    tl_loader_step_back();
    const char *arena = tl_environment_take(environment, tl_unseen_has_go());
    if (!arena || tl_ring_attach_named(arena)) return;
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view) return;
    tl_guest_exports.port = tl_ring_port();
    tl_guest_exports.recorder = &tl_ring_calls;
    if (tl_has_shadow_stack()) {
        atomic_fetch_add(&view->arena->programs_started, 1);
        atomic_fetch_add(&view->arena->programs_with_shadow_stacks, 1);
        return;
    }
    tl_guest_exports.agent = &tl_agent;
    tl_unseen_start(view);
    tl_start_probes(view);
    tl_modules_patch_first();
    tl_timers_start(view);
}
