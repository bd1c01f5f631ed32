/* Finds the frame pointer of a blocked thread, for which /proc gives just the stack pointer and the pc. */
#ifndef TL_RECORDER_STACKS_FRAME_POINTER_H
#define TL_RECORDER_STACKS_FRAME_POINTER_H

#include "recorder/stacks/address_space.h"

/* As tl_address_space_unwind. Where the frame pointer cannot be told, the stack stays cut. */
struct tl_walk tl_unwind_finding_frame_pointer(struct tl_address_space *space,
                                               const struct tl_raw_stack *stack, uint64_t *addresses,
                                               size_t capacity);

#endif
