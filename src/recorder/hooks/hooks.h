/* hooks/ answers the agents' requests for patch plans, on the planning thread, and tells the capture what was
 * hooked. The main thread calls these functions unless they say otherwise, and holds the sink's lock for
 * those that write. */
#ifndef TL_RECORDER_HOOKS_HOOKS_H
#define TL_RECORDER_HOOKS_HOOKS_H

#include "code/arguments/wanted.h"
#include "core/ingest/catalog_writer.h"

struct tl_hooks;

/* Starts the planning thread, which blocks every signal. The arguments are borrowed until tl_hooks_free. With
 * `only_waits`, no span is expected, which spares the survey of large programs. */
struct tl_hooks *tl_hooks_start(const struct tl_arena_view *view, struct tl_filter *filter,
                                struct tl_wanted_values *values, bool only_waits);
/* Ends the thread. */
void tl_hooks_stop(struct tl_hooks *hooks);
void tl_hooks_free(struct tl_hooks *hooks);

/* The next three are for the injector, on any thread. States are those of core/protocol/mailbox.h, and
 * addresses are the module's own. */
/* False while the plans that an agent has asked for in advance are still being made. */
bool tl_hooks_are_planned(const struct tl_hooks *hooks);
/* Whether the plan that leads to that state moves or overwrites what is there. */
bool tl_hooks_claims(struct tl_hooks *hooks, uint32_t state, uint64_t address);
/* Has the module's later plans allow for a thread that goes on at that address. */
void tl_hooks_pin(struct tl_hooks *hooks, uint32_t state, uint64_t address);

/* Writes the site that events know by that number, and returns its id in the capture; 0 if there is none. */
uint32_t tl_hooks_write_site(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site);
/* Writes the site again, as one that the budget has switched off. */
void tl_hooks_write_switched_off(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site,
                                 uint64_t ticks);
/* The sentence for an enum tl_escape that the recorder has numbered, or NULL. Valid until the hooks are
 * freed. */
const char *tl_hooks_describe_escape(struct tl_hooks *hooks, uint32_t cause);
/* Writes the refusals since the last call. */
void tl_hooks_write_refusals(struct tl_hooks *hooks, struct tl_catalog_writer *catalog);
/* Call it after tl_hooks_stop. It gives a sentence for each pattern that matched nothing and each module left
 * unhooked. */
void tl_hooks_each_warning(struct tl_hooks *hooks, void (*warn)(void *context, const char *text),
                           void *context);

#endif
