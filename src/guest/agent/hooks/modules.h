/* Keeps the process's modules patched as the recorder plans. Any thread, also in a signal handler. */
#ifndef TL_GUEST_AGENT_HOOKS_MODULES_H
#define TL_GUEST_AGENT_HOOKS_MODULES_H

#include "core/protocol/injection.h"

#include <stdbool.h>
#include <stdint.h>

/* Patches the modules that the program starts with. */
void tl_modules_patch_first(void);
/* The loader has changed its list: patches what is new and forgets what is gone. */
void tl_modules_update(void);

/* These take the steps of core/protocol/injection.h, and so run only while no other thread does. */
int tl_modules_announce(void);
int tl_modules_stage(void);
int tl_modules_commit(bool may_be_writable);
/* Catches up with the loader. */
int tl_modules_settle(void);
int tl_modules_revert(bool may_be_writable);
uint32_t tl_modules_list(struct tl_listed_area *areas);
void tl_modules_forget(void);

/* The TL_TARGET_* of an address, with its cause as in core/ring/escape.h, after following the function there
 * if need be. */
uint32_t tl_modules_classify(uint64_t address);

#endif
