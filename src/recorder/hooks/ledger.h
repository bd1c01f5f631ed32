/* What has been hooked and refused: noted by the thread that plans, and written by the one that drains. */
#ifndef TL_RECORDER_HOOKS_LEDGER_H
#define TL_RECORDER_HOOKS_LEDGER_H

#include "recorder/hooks.h"
#include "recorder/hooks/files.h"

struct tl_ledger;

struct tl_ledger *tl_ledger_new(void);
void tl_ledger_free(struct tl_ledger *ledger);

/* For the planning thread. Returns the number that events will carry, or 0 if all are taken. */
uint32_t tl_ledger_add_site(struct tl_ledger *ledger, struct tl_hooked_file *file,
                            const struct tl_match *match);
/* `site` is 0 for a function that the agent wanted for itself. */
void tl_ledger_add_refusal(struct tl_ledger *ledger, struct tl_hooked_file *file, uint32_t site,
                           const struct tl_refusal *refusal);
/* A clone that shares the site, and whose twins count under it too. */
void tl_ledger_add_clone(struct tl_ledger *ledger, uint32_t site, uint32_t function);
/* A computed jump may lead that hook's calls past its exits. */
void tl_ledger_add_leak(struct tl_ledger *ledger, uint32_t site);
/* Takes a sentence on why tail calls to some code are not seen to end, and returns its enum tl_escape. */
uint32_t tl_ledger_add_escape(struct tl_ledger *ledger, char *text);

/* For the writer's thread. */
/* NULL if there is none. Valid until the ledger is freed. */
const char *tl_ledger_escape(struct tl_ledger *ledger, uint32_t cause);
uint32_t tl_ledger_write_site(struct tl_ledger *ledger, struct tl_capture_ids *ids, uint32_t site);
void tl_ledger_write_switched_off(struct tl_ledger *ledger, struct tl_capture_ids *ids, uint32_t site,
                                  uint64_t ticks);
void tl_ledger_write_refusals(struct tl_ledger *ledger, struct tl_capture_ids *ids);
/* Once planning has ended: writes sites again with their source lines, which are slow to find. */
void tl_ledger_write_sources(struct tl_ledger *ledger, struct tl_capture_ids *ids);

#endif
