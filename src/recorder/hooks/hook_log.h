/* What has been hooked and refused. The planning thread notes it, and the main thread writes it to the
 * capture. */
#ifndef TL_RECORDER_HOOKS_HOOK_LOG_H
#define TL_RECORDER_HOOKS_HOOK_LOG_H

#include "recorder/hooks/hooked_files.h"
#include "recorder/hooks/hooks.h"

struct tl_hook_log;

struct tl_hook_log *tl_hook_log_new(void);
void tl_hook_log_free(struct tl_hook_log *hook_log);

/* For the planning thread. Returns the number that events will carry, or 0 if all are taken. */
uint32_t tl_hook_log_add_site(struct tl_hook_log *hook_log, struct tl_hooked_file *file,
                              const struct tl_match *match);
/* `site` is 0 for a function that the agent wanted for itself. */
void tl_hook_log_add_refusal(struct tl_hook_log *hook_log, struct tl_hooked_file *file, uint32_t site,
                             const struct tl_refusal *refusal);
/* Notes a compiler's clone of the site's function. Functions that share the clone's code count under the site
 * too. */
void tl_hook_log_add_clone(struct tl_hook_log *hook_log, uint32_t site, uint32_t function);
/* Notes that a computed jump may lead that hook's calls past its exits. */
void tl_hook_log_add_leak(struct tl_hook_log *hook_log, uint32_t site);
/* Takes a sentence on why tail calls to some code are not seen to end, and returns its enum tl_escape. */
uint32_t tl_hook_log_add_escape(struct tl_hook_log *hook_log, char *text);

/* The rest are for the main thread. */
/* NULL if there is none. Valid until the hook log is freed. */
const char *tl_hook_log_escape(struct tl_hook_log *hook_log, uint32_t cause);
uint32_t tl_hook_log_write_site(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog,
                                uint32_t site);
void tl_hook_log_write_switched_off(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog,
                                    uint32_t site, uint64_t ticks);
void tl_hook_log_write_refusals(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog);
/* Once planning has ended: writes sites again with their source lines, which are slow to find. */
void tl_hook_log_write_sources(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog);

#endif
