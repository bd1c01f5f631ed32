/* The agent starts before any other library, so that their constructors are recorded too. */
#include "agent/start.h"

#include "agent/budget.h"
#include "agent/environment.h"
#include "agent/heap/heap.h"
#include "agent/io.h"
#include "agent/loader.h"
#include "agent/modules.h"
#include "agent/pages.h"
#include "agent/taps.h"
#include "agent/timers.h"
#include "agent/unseen.h"
#include "ring/beacon.h"
#include "ring/fixed_state.h"

TL_DEFINE_BEACON();

void tl_start_probes(const struct tl_arena_view *view) {
    atomic_fetch_add(&view->arena->programs_greeted, 1);
    if (view->arena->has_budget) tl_ring_on_slow_call = tl_budget_poll;
    tl_pages_start(view);
    tl_taps_start(view);
    if (view->arena->wraps & TL_WRAP_IO) tl_io_start();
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
    tl_beacon.port = tl_ring_port();
    tl_beacon.recorder = &tl_ring_calls;
    if (tl_has_shadow_stack()) {
        atomic_fetch_add(&view->arena->programs_greeted, 1);
        atomic_fetch_add(&view->arena->programs_with_shadow_stacks, 1);
        return;
    }
    tl_beacon.agent = &tl_agent;
    tl_unseen_start(view);
    tl_start_probes(view);
    tl_modules_patch_first();
    tl_timers_start(view);
}
