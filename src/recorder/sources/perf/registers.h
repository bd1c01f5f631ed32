/* The registers that perf events sample. */
#ifndef TL_RECORDER_SOURCES_PERF_REGISTERS_H
#define TL_RECORDER_SOURCES_PERF_REGISTERS_H

#include "core/base/cursor.h"
#include "core/unwind/expression.h"

/* A mask with a bit for each register, by the kernel's numbers. */
uint64_t tl_sampled_registers(void);
/* Takes a word for each bit of that mask, from the lowest. */
void tl_take_sampled_registers(struct tl_cursor *in, struct tl_registers *registers);

#endif
