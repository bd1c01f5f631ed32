/* The records of `record --heap`. Stacks and modules have numbers that hold for the whole recording, so a
 * forked child goes on using its parent's. Each is defined, on some thread, before its number is used. */
#ifndef TL_CORE_RING_HEAP_RECORDS_H
#define TL_CORE_RING_HEAP_RECORDS_H

#include "core/ring/slot.h"

/* Plus an enum tl_allocation_action. The site is a stack's number or 0; the words are an address and a size.
 */
#define TL_SLOT_BLOCK 112
/* The site is its number, and the first word 1 if it is cut short. The data are places, innermost first. */
#define TL_SLOT_HEAP_STACK 126
/* The site is its number, the words are the file's device and inode, and the data its path. */
#define TL_SLOT_HEAP_MODULE 127

/* A place is a module's number, or 0 for none, above an address in that module's own terms. */
enum { TL_PLACE_ADDRESS_BITS = 40 };

#endif
