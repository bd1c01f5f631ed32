/* What machine code tells of the stack, where unwind information does not. Only x86-64's is read. */
#ifndef TL_RECORDER_STACKS_MACHINE_CODE_H
#define TL_RECORDER_STACKS_MACHINE_CODE_H

#include "code/symbols/module.h"

struct tl_frame_size {
    uint64_t size; /* the least distance from rsp to rbp */
    bool is_exact;
};

/* Of the function that begins at `start`, having run up to `end`. */
struct tl_frame_size tl_read_frame_size(const struct tl_module *module, uint64_t start, uint64_t end);

enum tl_call_match { TL_NO_CALL, TL_SOME_CALL, TL_CALL_OF_FUNCTION };

/* Whether a call returns to `address`, and whether it is a direct one of `function`. */
enum tl_call_match tl_call_before(const struct tl_module *module, uint64_t address, uint64_t function);

/* How far above rsp the return address is, at the instruction at `address`. False unless a short path leads
 * from there to a return, with no call and no saved register on the way. */
bool tl_find_return_slot(const struct tl_module *module, uint64_t address, uint64_t *offset);

#endif
