/* Finds where a Rust future keeps its state, which is the first thing that its code reads. One file
 * implements it for each processor. */
#ifndef TL_CODE_PLAN_FUTURE_STATE_H
#define TL_CODE_PLAN_FUTURE_STATE_H

#include "code/symbols/module.h"

/* Whether the code at `start`, before any branch, reads a byte at an offset from its first or second
 * argument. */
bool tl_find_future_state(const struct tl_module *module, uint64_t start, uint64_t end, unsigned *argument,
                          uint64_t *offset);

#endif
