/* The executable memory that one process has now. */
#ifndef TL_RECORDER_STACKS_ADDRESS_SPACE_H
#define TL_RECORDER_STACKS_ADDRESS_SPACE_H

#include "recorder/stacks/mapped_files.h"
#include "recorder/stacks/stubs.h"

/* A range with neither file nor stubs holds generated code. */
struct tl_code_range {
    uint64_t start, end, file_offset;
    struct tl_mapped_file *file;
    struct tl_stubs *stubs;
};

struct tl_address_space {
    TL_ARRAY(struct tl_code_range) ranges; /* by address */
    struct tl_unwinder unwinder;
    struct tl_jit *jit; /* the symbolizer's thread owns it */
    bool has_jit_code;
};

/* A copy of `parent`, or empty if that is NULL. */
struct tl_address_space *tl_address_space_new(const struct tl_address_space *parent);
void tl_address_space_free(struct tl_address_space *space);
/* Takes over one use of the range's stubs. */
void tl_address_space_map(struct tl_address_space *space, struct tl_code_range range);
const struct tl_code_range *tl_address_space_find(const struct tl_address_space *space, uint64_t address);
/* The first range that ends after `address`, or the end of `ranges`; NULL if there are none at all. */
const struct tl_code_range *tl_address_space_from(const struct tl_address_space *space, uint64_t address);
/* The module that holds the code, and in `own` the code's address there. NULL if it has no file that can be
 * read. */
struct tl_module *tl_address_space_module(const struct tl_address_space *space, uint64_t address,
                                          uint64_t *own);
struct tl_walk tl_address_space_unwind(struct tl_address_space *space, const struct tl_raw_stack *stack,
                                       uint64_t *addresses, size_t capacity);

/* Converts an address to one within the range's module, or to an offset into the file if that cannot be read.
 */
uint64_t tl_code_range_address(const struct tl_code_range *range, uint64_t address);

#endif
