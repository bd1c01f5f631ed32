/* libtickline-profiler's engine, which plans and patches within this process. It runs on whichever thread
 * calls the public functions or passes a probe, and has no thread of its own.
 *
 * A function is planned once, with probes at its entry and exits, and its patch is in place while a hook
 * needs it. Stubs are never freed, as a thread may be inside one. All but what is marked for probes needs the
 * lock. */
#ifndef TL_GUEST_PROFILER_ENGINE_H
#define TL_GUEST_PROFILER_ENGINE_H

#include "core/base/array.h"
#include "guest/patch/tap.h"
#include "guest/profiler/profile.h"

struct tl_listener {
    struct tl_listener *_Atomic next;
    const struct tl_hook *hook;
    struct tl_live_function *function;
};

/* A function of this process. It is never freed. */
struct tl_live_function {
    struct tl_live_module *module;
    void *address;
    uint32_t index; /* in the module */
    uint32_t site;  /* 0 until it is planned */
    const char *name;
    const char *refusal;       /* or NULL */
    struct tl_live_plan *plan; /* NULL if the agent has patched it */
    bool hides_tail_calls;
    struct tl_listener *_Atomic listeners;
};

typedef TL_ARRAY(struct tl_live_function *) tl_live_functions;

/* The calling thread's calls do not count meanwhile. */
void tl_engine_lock(void);
/* False, at once, if the lock is held. */
bool tl_engine_try_lock(void);
void tl_engine_unlock(void);

/* Call the next three functions within `work`. Returns what `work` does, or -ENOMEM with its plans
 * dropped. */
int tl_engine_attempt(int (*work)(void *context), void *context);

/* Appends the function at an address, or all that a PLT entry there may lead to. Returns NULL, or why there
 * is none. */
const char *tl_engine_find(const void *address, tl_live_functions *found);
/* Appends the functions that match. Returns 0, or -EINVAL for a malformed pattern. */
int tl_engine_match(const char *pattern, tl_live_functions *found);

/* Plans the functions that have no plan yet, and sets `refusal` in those that cannot be hooked. */
void tl_engine_plan(const tl_live_functions *functions);
/* Applies the patches that listeners need, and takes back the others. Returns NULL, or why it could not. */
const char *tl_engine_update(void);

/* For probes. */
enum { TL_SITE_GROUP = 4096 };
extern struct tl_live_function *_Atomic *_Atomic tl_site_groups[TL_MAX_SITES / TL_SITE_GROUP];

static inline struct tl_live_function *tl_engine_function(uint32_t site) {
    struct tl_live_function *_Atomic *group = tl_site_groups[site / TL_SITE_GROUP];
    return group ? group[site % TL_SITE_GROUP] : NULL;
}

const struct tl_area *tl_engine_area_at(uintptr_t address);
/* Whether the exits of the code at a jump's target are known to be watched. */
bool tl_engine_watches(uint64_t target);
/* Tries to have the exits of a tail jump's target watched. Call it through tl_run_user_code. */
bool tl_engine_follow(const struct tl_tap *tap);

#endif
