/* The records by which an agent defines the stacks that it has walked. Stacks and modules have numbers that
 * hold for the whole recording, so a forked child goes on using its parent's. Each is defined, on some
 * thread, before its number is used. */
#ifndef TL_CORE_RING_STACK_RECORDS_H
#define TL_CORE_RING_STACK_RECORDS_H

#include "core/ring/slot.h"

/* The site is its number. The first word is 1 if it is cut short, and the second is an enum tl_stack_purpose.
 * The data are places, innermost first. */
#define TL_SLOT_STACK 126
/* The site is its number, the words are the file's device and inode, and the data its path. */
#define TL_SLOT_MODULE 127

enum tl_stack_purpose { TL_STACK_FOR_HEAP, TL_STACK_FOR_CALL, TL_STACK_PURPOSES };

/* A place is a module's number, or 0 for none, above an address in that module's own terms. */
enum { TL_PLACE_ADDRESS_BITS = 40 };

#endif
