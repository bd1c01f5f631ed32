#include "recorder/inject/install.h"

#include "recorder/inject/resume_points.h"
#include "recorder/preload/environment.h"

#include <errno.h>

enum {
    PATIENCE_MS = 3000,
    PLAN_POLL_US = 500,
    HOLDS_BEFORE_PINNING = 3,
    MOST_PLANNINGS = 8,
    EVERY_RESUME_POINT = TL_RESUME_PC | TL_RESUME_INTERRUPTED | TL_RESUME_DOUBTFUL,
};

static int load(struct tl_installation *installation) {
    struct tl_ptrace_session *session = &installation->session;
    uint64_t inherited = 0; /* an agent that a fork copied before the parent's hooks were in */
    TL_EACH (agent, &session->agents) {
        if (!tl_injected_agent_is_recording(&session->tracee, agent)) continue;
        if (agent->control.arena_id != installation->view->id) return -EBUSY;
        inherited = agent->address;
    }
    int result = tl_ptrace_session_evict(session, inherited, &(bool){false});
    if (result) return result;
    session->obstacle = "its threads are not set up by glibc";
    struct tl_agent_control control = {.arena_id = installation->view->id};
    if (session->stays_held) tl_environment_spell_arena(control.arena_id, control.arena_value);
    return tl_injected_agent_load(&session->tracee, &installation->image, control, &installation->agent);
}

static int announce(void *context) {
    struct tl_installation *installation = context;
    struct tl_ptrace_session *session = &installation->session;
    struct tl_injected_agent *agent = &installation->agent;
    int result = agent->address ? 0 : load(installation);
    if (!result && !agent->control.arena) result = tl_ptrace_session_step(session, agent, TL_STEP_JOIN);
    return result ? result : tl_ptrace_session_step(session, agent, TL_STEP_ANNOUNCE);
}

/* The area whose plan would change the code at that address, or NULL. A thread at the start of a patch point
 * is not in the way, since it finds either the jump or the instruction. */
static const struct tl_injected_agent_area *area_in_the_way(const struct tl_installation *installation,
                                                            uint64_t address) {
    TL_EACH (area, &installation->agent.areas) {
        uint64_t own = address - area->listed.bias;
        if (own < area->plan.low || own >= area->plan.high ||
            !tl_hooks_claims(installation->hooks, (uint32_t)area->listed.state, own))
            continue;
        const struct tl_edit *edit = tl_injected_agent_edit_at(area, address);
        if (!edit || edit->is_island || edit->address != own) return area;
    }
    return NULL;
}

static bool is_in_the_way(void *context, uint64_t address) {
    return area_in_the_way(context, address);
}

static bool pin(void *context, uint64_t address) {
    const struct tl_installation *installation = context;
    const struct tl_injected_agent_area *area = area_in_the_way(installation, address);
    if (area) tl_hooks_pin(installation->hooks, (uint32_t)area->listed.state, address - area->listed.bias);
    return area;
}

/* Gets every thread out of the code that will change. If some stay, such as under a signal handler that
 * waits, it has the planner avoid their addresses and gives -ESTALE. */
static int clear_the_way(struct tl_installation *installation) {
    struct tl_ptrace_session *session = &installation->session;
    struct tl_tracee *tracee = &session->tracee;
    if (!session->stays_held) {
        session->obstacle = "a thread stays within code that would change";
        int result = tl_resume_points_clear(
            tracee, &(struct tl_resume_search){is_in_the_way, .context = installation}, EVERY_RESUME_POINT);
        if (result != -EAGAIN || ++installation->blocked_holds < HOLDS_BEFORE_PINNING) return result;
    }
    unsigned kinds = 0;
    TL_EACH (thread, &tracee->threads)
        kinds |=
            tl_resume_points_find(tracee, thread, &(struct tl_resume_search){pin, .context = installation});
    return kinds ? -ESTALE : 0;
}

static int commit(void *context) {
    struct tl_installation *installation = context;
    int result = tl_ptrace_session_step(&installation->session, &installation->agent, TL_STEP_STAGE);
    if (!result) result = clear_the_way(installation);
    return result ? result
                  : tl_ptrace_session_step(&installation->session, &installation->agent, TL_STEP_COMMIT);
}

int tl_install_plan(struct tl_installation *installation) {
    int result = tl_ptrace_session_hold(&installation->session, PATIENCE_MS, announce, installation);
    while (!result && !tl_hooks_are_planned(installation->hooks)) tl_sleep_us(PLAN_POLL_US);
    return result;
}

int tl_install_commit(struct tl_installation *installation) {
    for (int planning = 0; planning < MOST_PLANNINGS; planning++) {
        int result = planning ? tl_install_plan(installation) : 0;
        if (!result)
            result = tl_ptrace_session_hold(&installation->session, PATIENCE_MS, commit, installation);
        if (result != -ESTALE) return result;
    }
    return -EAGAIN;
}
