/* Records reads, writes and syncs. It holds nothing while a call blocks, so a thread may leave one by
 * cancellation or longjmp. */
#ifndef TL_GUEST_AGENT_IO_IO_H
#define TL_GUEST_AGENT_IO_IO_H

#include "core/protocol/plan.h"
#include "guest/agent/process/calls.h"

#include <stdbool.h>
#include <stddef.h>

/* For a static program, which may lack __errno_location. Before tl_io_start. */
void tl_io_adopt(ptrdiff_t errno_offset);
/* Before any module is patched. */
void tl_io_start(void);
/* As tl_wrap, for the intercepts of core/protocol/io_functions.h. */
bool tl_io_wrap(enum tl_intercept intercept, struct tl_wrapped_call *call);
/* As tl_intercept, for syscall(2). */
bool tl_io_system_call(struct tl_intercept_call *call);

#endif
