/* The registers that perf events sample. */
#ifndef TL_RECORDER_SOURCES_PERF_REGISTERS_H
#define TL_RECORDER_SOURCES_PERF_REGISTERS_H

#include "core/unwind/expression.h"

/* A bit for each, by the kernel's numbers. */
uint64_t tl_sampled_registers(void);
/* `words` holds one for each bit, from the lowest. */
void tl_read_sampled_registers(const uint64_t *words, struct tl_registers *registers);

#endif
