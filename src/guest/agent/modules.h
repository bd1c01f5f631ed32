/* Keeps the process's modules patched as the recorder plans. Any thread, also in a signal handler. */
#ifndef TL_GUEST_AGENT_MODULES_H
#define TL_GUEST_AGENT_MODULES_H

#include "core/protocol/visit.h"

#include <stdbool.h>
#include <stdint.h>

/* Blocks signals too. Returns what unlocking takes. */
uint64_t tl_modules_lock(void);
void tl_modules_unlock(uint64_t signals);
/* Under the lock: whether any of them may be unmapped at any moment. */
bool tl_modules_are_unloading(void);

void tl_modules_start(void);
/* Patches the modules that the program starts with. */
void tl_modules_patch_first(void);
/* The loader has changed its list: patches what is new and forgets what is gone. */
void tl_modules_update(void);
/* Gives a `heap_number` to those that were patched before the recording began. */
void tl_modules_introduce(void);

/* For the steps of core/protocol/visit.h, and so only while no other thread runs. */
int tl_modules_announce(void);
int tl_modules_stage(void);
int tl_modules_commit(bool may_be_writable);
/* Catches up with the loader. */
int tl_modules_settle(void);
int tl_modules_revert(bool may_be_writable);
uint32_t tl_modules_list(struct tl_visited_area *areas);
void tl_modules_forget(void);

struct tl_loaded_module {
    uintptr_t bias, low, high;
    uint32_t heap_number; /* see core/ring/heap_records.h */
};

/* For code that is running, and so is not being unloaded. Takes no lock. */
bool tl_modules_find(uint64_t address, struct tl_loaded_module *found);
/* The TL_TARGET_* of an address, with its cause as in core/ring/escape.h, after following the function there
 * if need be. */
uint32_t tl_modules_classify(uint64_t address);

#endif
