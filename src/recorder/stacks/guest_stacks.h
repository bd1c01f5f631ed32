/* Turns the numbers of the stacks that agents have walked into the capture's stacks. One thread at a time,
 * without the sink's lock. */
#ifndef TL_RECORDER_STACKS_GUEST_STACKS_H
#define TL_RECORDER_STACKS_GUEST_STACKS_H

#include "core/ingest/stack_definitions.h"
#include "recorder/stacks/stack_writer.h"

/* Set the first three, and zero the rest. */
struct tl_guest_stacks {
    struct tl_stack_writer *stack_writer;
    struct tl_mapped_files *files;
    bool is_lazy; /* most stacks are never wanted, so each is named only when it is */

    TL_ARRAY(struct tl_mapped_file *) modules; /* by number; NULL until defined */
    TL_ARRAY(uint32_t) ids; /* by number: the capture's id, or if lazy a place in `kept`; 0 until defined */
    struct tl_stack_definitions waiting; /* stacks whose modules are not all defined */
    TL_ARRAY(struct tl_kept_stack *) kept;
    struct tl_intern kept_places;
};

/* Takes over the definitions. If `is_final`, no stack waits for a module any longer. */
void tl_guest_stacks_learn(struct tl_guest_stacks *stacks, struct tl_stack_definitions *definitions,
                           bool is_final);
void tl_guest_stacks_release(struct tl_guest_stacks *stacks);

/* The capture's id, or 0 if the stack is not defined. Not for lazy ones; the sink's lock may be held. */
static inline uint32_t tl_guest_stack_id(const struct tl_guest_stacks *stacks, uint32_t number) {
    return number < stacks->ids.count ? stacks->ids.items[number] : 0;
}

/* The same for lazy ones. */
uint32_t tl_guest_stack_name(struct tl_guest_stacks *stacks, uint32_t number);

#endif
