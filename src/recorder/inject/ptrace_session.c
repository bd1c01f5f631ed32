#include "recorder/inject/ptrace_session.h"

#include "core/base/compiler.h"
#include "core/base/text.h"
#include "recorder/inject/resume_points.h"

#include <errno.h>

enum { FIRST_WAIT_US = 500, LONGEST_WAIT_US = 50000 };

static const char STAYS_IN_PATCH[] = "a thread stays within code that would change";

static bool is_in_trampoline(void *context, uint64_t address) {
    const struct tl_tracee *tracee = context;
    return address - tracee->trampoline < (uintptr_t)tl_trampoline_end - (uintptr_t)tl_trampoline;
}

/* The threads that a dead recorder had diverted may not be back yet. */
static bool is_on_remote_call(struct tl_ptrace_session *session, const struct tl_held_thread *thread) {
    if (!thread->tid) return false;
    TL_EACH (agent, &session->agents)
        if (tl_cpu_sp(&thread->state) - agent->control.start < agent->control.size ||
            tl_cpu_pc(&thread->state) == agent->control.entry)
            return true;
    return is_in_trampoline(&session->tracee, tl_cpu_pc(&thread->state));
}

static void find_finishers(struct tl_ptrace_session *session, const tl_code_mappings *mappings) {
    struct tl_tracee *tracee = &session->tracee;
    TL_EACH (agent, &session->agents)
        if (agent->control.finisher) tracee->finisher = agent->control.finisher;
    TL_EACH (mapping, mappings) {
        if (!tl_starts_with(tl_basename(mapping->path), "libc.so")) continue;
        if (!tracee->libc_start || mapping->start != tracee->libc_start + tracee->libc_size)
            tracee->libc_start = mapping->start;
        tracee->libc_size = mapping->end - tracee->libc_start;
    }
}

static int prepare(struct tl_ptrace_session *session) {
    struct tl_tracee *tracee = &session->tracee;
    int result = tl_tracee_hold(tracee);
    if (result) return result;
    tl_code_mappings mappings = tl_code_mappings_read(tl_tracee_worker(tracee)->tid);
    session->agents = tl_injected_agents_find(tracee, &mappings);
    session->has_writable_code = false;
    TL_EACH (mapping, &mappings) session->has_writable_code |= !mapping->is_frozen && *mapping->path == '/';
    find_finishers(session, &mappings);
    tl_tracee_finish_calls(tracee);
    result = tl_tracee_place_trampoline(tracee, &mappings);
    tl_code_mappings_release(&mappings);
    if (result || !tracee->keeps_trampoline) return result;
    /* A recorder that died has left its trampoline. One of its diverted threads may even have taken a signal
     * on its way out, and still need it. */
    unsigned kinds = 0;
    TL_EACH (thread, &tracee->threads) {
        session->obstacle = "a thread is still running a call that an earlier recorder gave it";
        if (is_on_remote_call(session, thread)) return -EAGAIN;
        kinds |= tl_resume_points_find(tracee, thread,
                                       &(struct tl_resume_search){is_in_trampoline, .context = tracee});
    }
    tracee->keeps_trampoline = kinds;
    return 0;
}

int tl_ptrace_session_hold(struct tl_ptrace_session *session, long patience_ms, int (*work)(void *context),
                           void *context) {
    for (long wait_us = FIRST_WAIT_US, left_us = 1000 * patience_ms;;
         wait_us = TL_MIN(wait_us * 3 / 2, LONGEST_WAIT_US)) {
        int result = prepare(session);
        if (!result) result = work(context);
        tl_injected_agents_release(&session->agents);
        if (!session->stays_held) tl_tracee_release(&session->tracee);
        left_us -= wait_us;
        if (result != -EAGAIN || left_us < 0) return result;
        tl_sleep_us(wait_us);
    }
}

int tl_ptrace_session_step(struct tl_ptrace_session *session, struct tl_injected_agent *agent,
                           enum tl_injection_step step) {
    session->obstacle = "a thread stays in the middle of loading or unloading a library";
    return tl_injected_agent_step(&session->tracee, agent, step, session->has_writable_code);
}

/* A thread at the start of a patch point is safe, since it finds either the jump or the instruction. Stubs
 * lead back only to code that stays. */
static bool is_within_edit(void *context, uint64_t address) {
    const struct tl_injected_agent *agent = context;
    TL_EACH (area, &agent->areas) {
        const struct tl_edit *edit = tl_injected_agent_edit_at(area, address);
        if (edit && (edit->is_island || edit->address + area->listed.bias != address)) return true;
    }
    return false;
}

static bool is_within_agent(void *context, uint64_t address) {
    const struct tl_injected_agent *agent = context;
    TL_EACH (area, &agent->areas)
        if (address - area->listed.start < area->listed.size) return true;
    return address - agent->control.start < agent->control.size;
}

static int revert(struct tl_ptrace_session *session, struct tl_injected_agent *agent) {
    int result = tl_ptrace_session_step(session, agent, TL_STEP_LIST);
    bool is_patched = false;
    TL_EACH (area, &agent->areas) is_patched |= area->listed.plan != 0;
    if (result) return result;
    session->obstacle = STAYS_IN_PATCH;
    if (is_patched)
        result = tl_resume_points_clear(&session->tracee,
                                        &(struct tl_resume_search){is_within_edit, .context = agent},
                                        TL_RESUME_PC | TL_RESUME_INTERRUPTED);
    return result ? result : tl_ptrace_session_step(session, agent, TL_STEP_REVERT);
}

static int evict(struct tl_ptrace_session *session, struct tl_injected_agent *agent, bool *lingers) {
    int result = revert(session, agent);
    if (result) return result;
    struct tl_resume_search search = {is_within_agent, agent, agent->control.start, agent->control.size};
    unsigned kinds = 0;
    TL_EACH (thread, &session->tracee.threads)
        kinds |= tl_resume_points_find(&session->tracee, thread, &search);
    *lingers |= kinds != 0;
    if (kinds == TL_RESUME_WRAPPER && agent->control.arena)
        tl_ptrace_session_step(session, agent, TL_STEP_UNJOIN);
    if (kinds) return 0;
    result = tl_ptrace_session_step(session, agent, TL_STEP_FREE);
    return result ? result : tl_injected_agent_unmap(&session->tracee, agent);
}

int tl_ptrace_session_evict(struct tl_ptrace_session *session, uint64_t own, bool *lingers) {
    *lingers = false;
    TL_EACH (agent, &session->agents) {
        if (agent->address != own && tl_injected_agent_is_recording(&session->tracee, agent)) continue;
        int result = evict(session, agent, lingers);
        if (result) return result;
    }
    return 0;
}
