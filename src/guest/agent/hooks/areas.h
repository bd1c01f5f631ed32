/* The areas in this process: the mappings near each module that hold its stubs. They change under the lock of
 * guest/agent/process/module_table.h. */
#ifndef TL_GUEST_AGENT_HOOKS_AREAS_H
#define TL_GUEST_AGENT_HOOKS_AREAS_H

#include "core/protocol/injection.h"
#include "guest/patch/apply.h"

/* How many plans have been committed so far. */
extern _Atomic uint32_t tl_areas_applied;

/* Maps the plan's area and patches the code. `owner` stands for the module. Returns 0 and the area's start,
 * or a negative errno. */
int tl_areas_apply(const void *owner, const struct tl_plan *plan, uintptr_t bias, uintptr_t *start);

/* For an injected agent: until the first commit, applying a plan maps its area but changes no code. */
void tl_areas_begin_staging(void);
bool tl_areas_is_staging(void);
/* Call these two only while no other thread runs. They return 0 or a negative errno. */
int tl_areas_commit(const void *owner, bool may_be_writable);
int tl_areas_revert(bool may_be_writable);
/* Lists the module's areas, each with that patch state, and returns how many there are. */
uint32_t tl_areas_list(const void *owner, uint32_t state, struct tl_listed_area *areas);

/* Makes tl_areas_find know an area that the agent has not mapped, such as the profiler's. */
int tl_areas_adopt(const struct tl_area *area);
/* Sets whether probes pass through tl_tap before they reach the agent's routines. */
void tl_areas_tap(bool tapped);
void tl_areas_each(void (*visit)(void *context, const struct tl_area *area, uintptr_t bias), void *context);
/* Unmaps the areas of a module that is gone. */
void tl_areas_remove(const void *owner);

/* These two need no lock. */
bool tl_areas_target(const void *owner, uint64_t address, uint32_t *target);
/* The area that holds an address, or NULL. */
const struct tl_area *tl_areas_find(uintptr_t address);

#endif
