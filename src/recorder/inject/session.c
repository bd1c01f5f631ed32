#include "recorder/inject/session.h"

#include "core/base/compiler.h"
#include "core/base/text.h"
#include "recorder/inject/places.h"

#include <errno.h>

enum { FIRST_WAIT_US = 500, LONGEST_WAIT_US = 50000 };

static const char STAYS_IN_PATCH[] = "a thread stays within code that would change";

static bool is_in_trampoline(void *context, uint64_t address) {
    const struct tl_tracee *tracee = context;
    return address - tracee->trampoline < (uintptr_t)tl_trampoline_end - (uintptr_t)tl_trampoline;
}

/* The threads that a dead recorder had diverted may not be back yet. */
static bool is_on_remote_call(struct tl_session *session, const struct tl_held_thread *thread) {
    if (!thread->tid) return false;
    TL_EACH (resident, &session->residents)
        if (tl_cpu_sp(&thread->state) - resident->visit.start < resident->visit.size ||
            tl_cpu_pc(&thread->state) == resident->visit.entry)
            return true;
    return is_in_trampoline(&session->tracee, tl_cpu_pc(&thread->state));
}

static void find_finishers(struct tl_session *session, const tl_code_mappings *mappings) {
    struct tl_tracee *tracee = &session->tracee;
    TL_EACH (resident, &session->residents)
        if (resident->visit.finisher) tracee->finisher = resident->visit.finisher;
    TL_EACH (mapping, mappings) {
        if (!tl_starts_with(tl_basename(mapping->path), "libc.so")) continue;
        if (!tracee->libc_start || mapping->start != tracee->libc_start + tracee->libc_size)
            tracee->libc_start = mapping->start;
        tracee->libc_size = mapping->end - tracee->libc_start;
    }
}

static int prepare(struct tl_session *session) {
    struct tl_tracee *tracee = &session->tracee;
    int result = tl_tracee_hold(tracee);
    if (result) return result;
    tl_code_mappings mappings = tl_code_mappings_read(tl_tracee_worker(tracee)->tid);
    session->residents = tl_residents_find(tracee, &mappings);
    session->has_writable_code = false;
    TL_EACH (mapping, &mappings) session->has_writable_code |= !mapping->is_frozen && *mapping->path == '/';
    find_finishers(session, &mappings);
    tl_tracee_finish_calls(tracee);
    result = tl_tracee_place_trampoline(tracee, &mappings);
    tl_code_mappings_release(&mappings);
    if (result || !tracee->keeps_trampoline) return result;
    /* It was there already, and one of those threads may even have taken a signal on its way out. */
    unsigned kinds = 0;
    TL_EACH (thread, &tracee->threads) {
        session->obstacle = "a thread is still running a call that an earlier recorder gave it";
        if (is_on_remote_call(session, thread)) return -EAGAIN;
        kinds |=
            tl_places_find(tracee, thread, &(struct tl_place_search){is_in_trampoline, .context = tracee});
    }
    tracee->keeps_trampoline = kinds;
    return 0;
}

int tl_session_hold(struct tl_session *session, long patience_ms, int (*work)(void *context), void *context) {
    for (long wait_us = FIRST_WAIT_US, left_us = 1000 * patience_ms;;
         wait_us = TL_MIN(wait_us * 3 / 2, LONGEST_WAIT_US)) {
        int result = prepare(session);
        if (!result) result = work(context);
        tl_residents_release(&session->residents);
        if (!session->stays_held) tl_tracee_release(&session->tracee);
        left_us -= wait_us;
        if (result != -EAGAIN || left_us < 0) return result;
        tl_sleep_us(wait_us);
    }
}

int tl_session_step(struct tl_session *session, struct tl_resident *resident, enum tl_visit_step step) {
    session->obstacle = "a thread stays in the middle of loading or unloading a library";
    return tl_resident_step(&session->tracee, resident, step, session->has_writable_code);
}

/* At a patch point a thread may find the jump or the instruction. Stubs lead back only to places that stay.
 */
static bool is_within_edit(void *context, uint64_t address) {
    const struct tl_resident *resident = context;
    TL_EACH (area, &resident->areas) {
        const struct tl_edit *edit = tl_resident_edit_at(area, address);
        if (edit && (edit->is_island || edit->address + area->listed.bias != address)) return true;
    }
    return false;
}

static bool is_within_resident(void *context, uint64_t address) {
    const struct tl_resident *resident = context;
    TL_EACH (area, &resident->areas)
        if (address - area->listed.start < area->listed.size) return true;
    return address - resident->visit.start < resident->visit.size;
}

static int revert(struct tl_session *session, struct tl_resident *resident) {
    int result = tl_session_step(session, resident, TL_STEP_LIST);
    bool is_patched = false;
    TL_EACH (area, &resident->areas) is_patched |= area->listed.plan != 0;
    if (result) return result;
    session->obstacle = STAYS_IN_PATCH;
    if (is_patched)
        result =
            tl_places_clear(&session->tracee, &(struct tl_place_search){is_within_edit, .context = resident},
                            TL_RESUME_PC | TL_RESUME_INTERRUPTED);
    return result ? result : tl_session_step(session, resident, TL_STEP_REVERT);
}

static int evict(struct tl_session *session, struct tl_resident *resident, bool *lingers) {
    int result = revert(session, resident);
    if (result) return result;
    struct tl_place_search search = {is_within_resident, resident, resident->visit.start,
                                     resident->visit.size};
    unsigned kinds = 0;
    TL_EACH (thread, &session->tracee.threads) kinds |= tl_places_find(&session->tracee, thread, &search);
    *lingers |= kinds != 0;
    if (kinds == TL_RESUME_WRAPPER && resident->visit.arena)
        tl_session_step(session, resident, TL_STEP_UNJOIN);
    if (kinds) return 0;
    result = tl_session_step(session, resident, TL_STEP_FREE);
    return result ? result : tl_resident_unmap(&session->tracee, resident);
}

int tl_session_evict(struct tl_session *session, uint64_t own, bool *lingers) {
    *lingers = false;
    TL_EACH (resident, &session->residents) {
        if (resident->address != own && tl_resident_is_recording(&session->tracee, resident)) continue;
        int result = evict(session, resident, lingers);
        if (result) return result;
    }
    return 0;
}
