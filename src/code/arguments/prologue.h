/* Follows a function's code from its entry to its first branch, to learn where it copies its arguments. DWARF
 * often gives only a parameter's later home, and not every language has a convention to go by. */
#ifndef TL_CODE_ARGUMENTS_PROLOGUE_H
#define TL_CODE_ARGUMENTS_PROLOGUE_H

#include "code/arguments/place.h"
#include "code/symbols/functions.h"
#include "core/base/map.h"

/* What the registers and the frame hold, in terms of what was there on entry. */
struct tl_prologue {
    const struct tl_module *module;
    const struct tl_function *function;
    uint64_t address; /* of the next instruction */
    unsigned steps;
    bool may_have_stored; /* beyond the frame, so that what pointers lead to may have changed */
    struct tl_byte registers[TL_REGISTERS][TL_VECTOR_SIZE];
    struct tl_map first, latest; /* from a byte of the frame to one more than an index into `stored` */
    TL_ARRAY(struct tl_byte) stored;
};

struct tl_prologue *tl_prologue_new(const struct tl_module *module, const struct tl_function *function);
void tl_prologue_free(struct tl_prologue *prologue);
/* Goes on, or starts again, until that instruction is the next. False if it is not reached. */
bool tl_prologue_run(struct tl_prologue *prologue, uint64_t address);

/* What the first or the latest store put in a byte of the frame; false if there was none. */
bool tl_prologue_stored(const struct tl_prologue *prologue, int64_t at, bool first, struct tl_byte *source);
/* The memory at an offset from the pointer in those eight bytes: on the stack, behind an argument, or
 * unknown. */
struct tl_byte tl_pointee(const struct tl_byte *pointer, int64_t offset);
void tl_set_frame_address(struct tl_byte *bytes, int64_t at);
/* A bit for each register that any of its instructions writes. What calls do is left out. */
uint64_t tl_registers_written(const struct tl_module *module, const struct tl_function *function);

#endif
