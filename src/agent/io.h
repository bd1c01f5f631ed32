/* Records reads, writes and syncs. It holds nothing while a call blocks, so a thread may leave one by
 * cancellation or longjmp. */
#ifndef TL_AGENT_IO_H
#define TL_AGENT_IO_H

#include "agent/routines.h"
#include "agent/wrap.h"

#include <stddef.h>

/* For a static program, which may lack __errno_location. Before tl_io_start. */
void tl_io_adopt(ptrdiff_t errno_offset);
/* Before any module is patched. */
void tl_io_start(void);
/* As tl_wrap, for the callouts of patch/io_functions.h. */
bool tl_io_wrap(enum tl_callout callout, struct tl_wrapped_call *call);
/* As tl_callout, for syscall(2). */
bool tl_io_system_call(struct tl_callout_call *call);

#endif
