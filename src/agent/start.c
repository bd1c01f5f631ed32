/* The agent starts before any other library, so that their constructors are recorded too. */
#include "agent/start.h"

#include "agent/budget.h"
#include "agent/environment.h"
#include "agent/heap/heap.h"
#include "agent/io.h"
#include "agent/loader.h"
#include "agent/modules.h"
#include "agent/taps.h"
#include "agent/timers.h"
#include "ring/beacon.h"
#include "ring/port.h"

TL_DEFINE_BEACON();

void tl_start_probes(const struct tl_arena_view *view) {
    atomic_fetch_add(&view->arena->programs_greeted, 1);
    if (view->arena->has_budget) tl_ring_on_slow_call = tl_budget_poll;
    tl_taps_start(view->arena);
    if (view->arena->wraps & TL_WRAP_IO) tl_io_start();
    tl_heap_start(view);
    tl_modules_start();
}

__attribute__((constructor)) static void start(int argc, char **argv, char **environment) {
    (void)argc;
    (void)argv;
    /* Other loaders give a constructor no arguments. */
    if (!tl_loader_is_known()) return;
    int id = tl_environment_hide(environment);
    if (id < 0 || tl_ring_attach(id)) return;
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view) return;
    tl_beacon.recorder = tl_ring_port();
    tl_beacon.agent = &tl_agent;
    tl_start_probes(view);
    tl_modules_patch_first();
    tl_timers_start(view);
}
