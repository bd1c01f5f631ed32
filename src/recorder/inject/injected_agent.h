/* An agent that a recorder has mapped into a process: the recorder's end of core/protocol/injection.h. */
#ifndef TL_RECORDER_INJECT_INJECTED_AGENT_H
#define TL_RECORDER_INJECT_INJECTED_AGENT_H

#include "core/protocol/plan.h"
#include "recorder/inject/code_mappings.h"
#include "recorder/inject/image.h"
#include "recorder/inject/tracee.h"

struct tl_injected_agent_area {
    struct tl_listed_area listed;
    struct tl_plan plan; /* zeros once it is reverted */
    struct tl_edit *edits;
};

struct tl_injected_agent {
    uint64_t address; /* of its control block */
    struct tl_agent_control control;
    TL_ARRAY(struct tl_injected_agent_area) areas; /* as of the last step */
};

typedef TL_ARRAY(struct tl_injected_agent) tl_injected_agents;

/* These need the process's memory to be open, and not its threads to be held. */
tl_injected_agents tl_injected_agents_find(const struct tl_tracee *tracee, const tl_code_mappings *mappings);
void tl_injected_agents_release(tl_injected_agents *agents);
bool tl_injected_agent_is_recording(const struct tl_tracee *tracee, const struct tl_injected_agent *agent);
void tl_injected_agent_release(struct tl_injected_agent *agent);

/* The rest need the trampoline too, and return 0 or a negative errno. */
/* -EAGAIN if glibc has not set the process up, or not yet. Of the control block, fill in what is about the
 * arena. */
int tl_injected_agent_load(struct tl_tracee *tracee, struct tl_image *image, struct tl_agent_control control,
                           struct tl_injected_agent *agent);
int tl_injected_agent_step(struct tl_tracee *tracee, struct tl_injected_agent *agent,
                           enum tl_injection_step step, bool has_writable_code);
int tl_injected_agent_unmap(struct tl_tracee *tracee, const struct tl_injected_agent *agent);

/* The edit that holds an address of the process, or NULL. */
const struct tl_edit *tl_injected_agent_edit_at(const struct tl_injected_agent_area *area, uint64_t address);

#endif
