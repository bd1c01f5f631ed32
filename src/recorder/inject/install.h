/* Loads the agent and puts its hooks in. Plans are made between two holds, while the process runs. */
#ifndef TL_RECORDER_INJECT_INSTALL_H
#define TL_RECORDER_INJECT_INSTALL_H

#include "recorder/hooks/hooks.h"
#include "recorder/inject/ptrace_session.h"

/* Set those before `agent`, and zero the rest. */
struct tl_installation {
    struct tl_ptrace_session session;
    struct tl_image image;
    const struct tl_arena_view *view;
    struct tl_hooks *hooks;

    struct tl_injected_agent agent; /* its address is 0 until it is loaded */
    unsigned blocked_holds;
};

/* Call both, in this order. Each returns 0 or a negative errno: -EBUSY if another recorder's agent is there,
 * -EAGAIN with the session's obstacle. After a failure the agent may still have to be evicted. */
int tl_install_plan(struct tl_installation *installation);
int tl_install_commit(struct tl_installation *installation);

#endif
