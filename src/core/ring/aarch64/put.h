/* The fast way of core/ring/port.h for an event of one slot. */
#ifndef TL_CORE_RING_AARCH64_PUT_H
#define TL_CORE_RING_AARCH64_PUT_H

#include "core/base/compiler.h"
#include "core/ring/writer.h"

/* False if it has written nothing. */
bool tl_put_slot(ptrdiff_t thread, const _Atomic uint64_t *epoch, uint32_t tag, uint64_t sp);

#endif
