/* The engine's own state: the process's modules, and the plans made for them. */
#ifndef TL_GUEST_PROFILER_LIVE_H
#define TL_GUEST_PROFILER_LIVE_H

#include "code/plan/wishes.h"
#include "core/base/attempt.h"
#include "guest/profiler/engine.h"

struct tl_live_module {
    struct tl_pool pool; /* of what was made in reading its file */
    char *path;
    uintptr_t bias, low, high;
    uint64_t dynamic;
    struct tl_planner *planner; /* NULL if its file cannot be read */
    const struct tl_patch_state *state;
    struct tl_map functions;   /* by index */
    struct tl_map agent_areas; /* those that `state` knows of */
    struct tl_map agent_sites; /* by index: one more than the site of each function that those watch */
    bool is_supported;
    bool is_stale; /* its planner ran out of memory, and is to be made anew */
    bool is_seen;
    bool is_gone; /* for good; a module that is loaded again is another */
    /* As they were before the planning that is under way. */
    const struct tl_patch_state *kept_state;
    bool was_supported;
};

struct tl_live_plan {
    struct tl_live_plan *next; /* an earlier one */
    struct tl_live_module *module;
    const struct tl_patch_state *state;
    struct tl_area area;
    tl_live_functions functions;
    TL_ARRAY(struct tl_live_plan *) needs; /* where its tail calls lead */
    bool is_common;                        /* any hook needs it */
    bool is_needed;
    atomic_bool is_applied;
};

struct tl_live {
    TL_ARRAY(struct tl_live_module *) modules;
    struct tl_live_plan *_Atomic plans; /* the latest */
    const struct tl_agent *agent;       /* NULL unless `tickline record` hooks this process too */
    size_t listener_count;
};

extern struct tl_live tl_live;

/* Brings the list up to date with the loader's and the agent's. */
void tl_live_refresh(void);
/* The part of tl_live_refresh that follows the loader. */
void tl_live_follow_loader(void);
/* Runs `work` while no module can be unloaded, with those that have been marked as gone. It is to be quick,
 * and may allocate only in an attempt of its own. Returns what it does. */
int tl_live_hold_modules(int (*work)(void *context), void *context);
/* NULL unless a loaded, readable module holds the address. */
struct tl_live_module *tl_live_module_at(uintptr_t address);
struct tl_live_function *tl_live_function(struct tl_live_module *module, uint32_t index);
/* Adds a state in which whatever differs from the file, such as a debugger's breakpoint, is left alone. */
void tl_live_note_changes(struct tl_live_module *module);
/* Gives the function a site, by which probes can find it. */
void tl_live_give_site(struct tl_live_function *function, uint32_t site);

/* A list for each module, in their order. */
struct tl_process_wishes tl_live_wishes(void);
struct tl_wish_list *tl_live_list(const struct tl_process_wishes *process,
                                  const struct tl_live_module *module);
void tl_live_wishes_release(struct tl_process_wishes *process);
/* Plans what is wished for, and the functions that its tail calls lead to. */
void tl_live_plan(const struct tl_process_wishes *process, bool is_common);

/* The part of tl_engine_update that changes this process's code. Returns what that does. */
const char *tl_live_update_patches(void);

/* Remembers that a target's exits are watched, until the next change. */
void tl_live_remember(uint64_t target);
void tl_live_forget(void);

/* Whether an inherited seccomp filter lets the process make that system call, of those that we can do
 * without. */
bool tl_live_may_call(long number);
/* Whether other threads can be stopped, so that plans need not be for running code. */
bool tl_live_can_stop(void);
/* Where signal handlers return to; or 0. */
uint64_t tl_live_signal_return(void);

#endif
