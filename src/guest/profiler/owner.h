/* A profile with its hooks: what a profiler and a meter of calls have in common. All need the engine's lock.
 */
#ifndef TL_GUEST_PROFILER_OWNER_H
#define TL_GUEST_PROFILER_OWNER_H

#include "core/base/map.h"
#include "guest/profiler/engine.h"

struct tl_owner {
    struct tl_call_profile *profile;
    struct tl_map hooks; /* by address */
    const char *refusal;
};

struct tickline_profiler {
    struct tl_owner owner;
};

/* False if all profiles are in use. */
bool tl_owner_open(struct tl_owner *owner);
void tl_owner_close(struct tl_owner *owner);
void tl_owner_reset(struct tl_owner *owner);

/* `model` gives the meter and inspectors. Returns as tickline_profiler_instrument does. */
int tl_owner_hook(struct tl_owner *owner, void *address, const struct tl_hook *model);
/* Returns how many of them it has hooked. */
int tl_owner_hook_all(struct tl_owner *owner, const tl_live_functions *functions,
                      const struct tl_hook *model);
int tl_owner_unhook(struct tl_owner *owner, void *address);
/* NULL if it has never been hooked. */
const struct tl_hook *tl_owner_find(const struct tl_owner *owner, void *address);

#endif
