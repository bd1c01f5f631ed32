#include "guest/agent/hooks/taps.h"

#include "core/ring/pieces.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/arguments.h"
#include "guest/agent/hooks/meters.h"
#include "guest/agent/hooks/routines.h"
#include "guest/agent/hooks/targets.h"
#include "guest/agent/process/module_table.h"

#include <stdatomic.h>

static void (*_Atomic listener)(struct tl_tap *tap, enum tl_routine routine);

/* Whether the probe is where a function's call ends, if anyone is waiting for that. */
static bool is_exit(const struct tl_tap *tap, enum tl_routine routine) {
    if (routine == TL_ROUTINE_INDIRECT || routine == TL_ROUTINE_INDIRECT_IF_PENDING)
        return tl_target_classify(tap->target) == TL_TARGET_LOST;
    uint32_t kind = tl_tap_kind(tap);
    return kind == TL_SLOT_END || kind == TL_SLOT_RETURN || kind == TL_SLOT_ESCAPE;
}

/* Whether the agent's own routine, which comes next, will write an event that has a time. */
static bool writes_timed_event(const struct tl_tap *tap, enum tl_routine routine) {
    switch (routine) {
    case TL_ROUTINE_EVENT: return true;
    case TL_ROUTINE_INDIRECT: return is_exit(tap, routine);
    case TL_ROUTINE_IF_PENDING:
    case TL_ROUTINE_INDIRECT_IF_PENDING: return tl_is_pending(tl_tap_sp(tap)) && is_exit(tap, routine);
    default: return false;
    }
}

static void meter(const struct tl_tap *tap, enum tl_routine routine) {
    uint64_t sp = tl_tap_sp(tap);
    uint32_t kind = tl_tap_kind(tap);
    if (routine == TL_ROUTINE_INTERCEPT) {
        if ((uint32_t)tap->tag == TL_INTERCEPT_COUNT_ALLOCATION) tl_meters_enter_allocator(sp);
        return;
    }
    if (tl_meters_allocator_ends_at(sp) &&
        (kind == TL_SLOT_CATCH || kind == TL_SLOT_JUMP || is_exit(tap, routine)))
        tl_meters_leave_allocator();
    if (writes_timed_event(tap, routine)) tl_meters_record(sp);
}

void tl_tap(struct tl_tap *tap, enum tl_routine routine) {
    void (*listen)(struct tl_tap *, enum tl_routine) = listener;
    if (listen && routine != TL_ROUTINE_INTERCEPT) listen(tap, routine);
    if (tl_arguments && routine != TL_ROUTINE_INTERCEPT) tl_arguments_record(tap);
    if (tl_meters_chosen) meter(tap, routine);
}

static void choose_routines(void) {
    tl_areas_tap(listener || tl_meters_chosen || tl_arguments);
}

void tl_taps_start(const struct tl_arena_view *view) {
    tl_meters_chosen = view->arena->meters;
    if (view->arena->has_arguments) tl_arguments = tl_arena_piece(view, TL_PIECE_ARGUMENTS);
    choose_routines();
}

static void listen(void (*function)(struct tl_tap *tap, enum tl_routine routine)) {
    uint64_t signals = tl_modules_lock();
    if (atomic_exchange(&listener, function) != function) choose_routines();
    tl_modules_unlock(signals);
}

static int adopt(const struct tl_area *area) {
    uint64_t signals = tl_modules_lock();
    int result = tl_areas_adopt(area);
    tl_modules_unlock(signals);
    return result;
}

const struct tl_agent tl_agent = {listen, tl_target_classify, tl_areas_each, adopt};
