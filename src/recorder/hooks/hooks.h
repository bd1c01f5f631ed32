/* Answers the agents' requests for patch plans, on a thread of its own, and tells the capture what was
 * hooked. These are for the one thread that owns the writer, unless they say otherwise. */
#ifndef TL_RECORDER_HOOKS_HOOKS_H
#define TL_RECORDER_HOOKS_HOOKS_H

#include "code/arguments/wanted.h"
#include "core/ingest/catalog_writer.h"

struct tl_hooks;

/* Borrows these until it is freed. Its thread blocks every signal. */
struct tl_hooks *tl_hooks_start(const struct tl_arena_view *view, struct tl_filter *filter,
                                struct tl_wanted_values *values);
/* Ends the thread. */
void tl_hooks_stop(struct tl_hooks *hooks);
void tl_hooks_free(struct tl_hooks *hooks);

/* For the injector, and any thread. States are those of core/protocol/mailbox.h, and addresses the module's
 * own. */
/* False while plans are being made that an agent has asked for ahead. */
bool tl_hooks_are_planned(const struct tl_hooks *hooks);
/* Whether the plan that leads to that state moves or overwrites what is there. */
bool tl_hooks_claims(struct tl_hooks *hooks, uint32_t state, uint64_t address);
/* Has the module's later plans allow for a thread that goes on at that address. */
void tl_hooks_pin(struct tl_hooks *hooks, uint32_t state, uint64_t address);

/* Writes the site that events know by that number, and returns its id in the capture; 0 if there is none. */
uint32_t tl_hooks_write_site(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site);
/* Writes it again, as one that the budget has given up. */
void tl_hooks_write_switched_off(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site,
                                 uint64_t ticks);
/* The sentence for an enum tl_escape that the recorder has numbered, or NULL. Valid until the hooks are
 * freed. */
const char *tl_hooks_describe_escape(struct tl_hooks *hooks, uint32_t cause);
/* Writes the refusals since the last call. */
void tl_hooks_write_refusals(struct tl_hooks *hooks, struct tl_catalog_writer *catalog);
/* After stopping: gives a sentence for each pattern that matched nothing and each module left unhooked. */
void tl_hooks_each_warning(struct tl_hooks *hooks, void (*warn)(void *context, const char *text),
                           void *context);

#endif
