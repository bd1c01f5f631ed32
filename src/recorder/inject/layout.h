/* Finds what the loader would have told the agent. It reads memory and needs no symbols, as the program may
 * be stripped and its files replaced. */
#ifndef TL_RECORDER_INJECT_LAYOUT_H
#define TL_RECORDER_INJECT_LAYOUT_H

#include "core/protocol/injection.h"
#include "recorder/inject/tracee.h"

/* Fills in the offsets, the loader and the program. False unless glibc has set the process up. */
bool tl_layout_describe(const struct tl_tracee *tracee, struct tl_agent_control *control);
/* 0 if it is not found, and then neither are the functions that need it. */
uint64_t tl_layout_errno_location(const struct tl_tracee *tracee, const struct tl_agent_control *control);
/* Where errno lies from the thread pointer, by the symbols of a static program; 0 if they do not say. */
int64_t tl_layout_errno_offset(const struct tl_tracee *tracee);

#endif
