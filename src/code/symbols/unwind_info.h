/* What a module's unwind information and exception tables say about its code. */
#ifndef TL_CODE_SYMBOLS_UNWIND_INFO_H
#define TL_CODE_SYMBOLS_UNWIND_INFO_H

#include "code/symbols/module.h"
#include "core/unwind/eh_frame.h"

enum tl_frame_state {
    TL_FRAME_UNKNOWN,   /* no unwind information covers the address */
    TL_FRAME_NONE,      /* the return address is on top of the stack, as on entry */
    TL_FRAME_LIVE,      /* the function has a stack frame */
    TL_FRAME_OUTERMOST, /* there is no return address, as in _start */
};

/* The state just before the instruction at `address` runs. */
enum tl_frame_state tl_module_frame_state(struct tl_module *module, uint64_t address);

/* Visits every landing pad, with the start of the code whose exception table names it. */
void tl_module_each_landing_pad(struct tl_module *module,
                                void (*visit)(void *context, uint64_t owner, uint64_t pad), void *context);

/* The module's .eh_frame, with what .debug_frame adds. The first call reads that section. Any thread may make
 * the later calls. */
const struct tl_eh_frame *tl_module_eh_frame(struct tl_module *module);
/* How many bytes the Go function there has taken of the stack at that address; false if it is no Go function.
 */
bool tl_go_frame_size(struct tl_module *module, uint64_t address, uint64_t *size);

#endif
