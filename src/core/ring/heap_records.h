/* The records of `record --heap`. */
#ifndef TL_CORE_RING_HEAP_RECORDS_H
#define TL_CORE_RING_HEAP_RECORDS_H

#include "core/ring/stack_records.h"

/* Plus an enum tl_allocation_action. The site is a stack's number or 0; the words are an address and a size.
 */
#define TL_SLOT_BLOCK 112

#endif
