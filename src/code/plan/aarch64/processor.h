/* See code/plan/x86_64/processor.h. */
#ifndef TL_CODE_PLAN_AARCH64_PROCESSOR_H
#define TL_CODE_PLAN_AARCH64_PROCESSOR_H

enum {
    TL_PLAN_MACHINE = EM_AARCH64,
    TL_SHORTEST_INSTRUCTION = 4,
    TL_JUMP_SIZE = 4,
    TL_HOP_SIZE = 4, /* no patch point needs one */
    TL_HOP_REACH = 4,
    TL_JUMP_FITS_ANYWHERE = true,
    TL_CODE_REACH = 112 << 20, /* a branch reaches 128 MiB, and the stubs need some of that */
    TL_SWAP_CALLS_SETCONTEXT = true,
    TL_EPILOGUES_ARE_DESCRIBED = false, /* not by clang before 15 */

    TL_STUB_SP_COLUMN = 31,
    /* The link register's own column must keep its value for the function. No unwind rule depends on x17. */
    TL_STUB_RETURN_COLUMN = 17,
    TL_STUB_LINK_COLUMN = 30,
};

#define TL_SYSTEM_CALL_CODE "\x01\x00\x00\xd4"
/* In glibc's routine for cancellable system calls: ldr w0, [x0] and mov x8, x1. */
#define TL_CANCELLABLE_CHECK_CODE "\x00\x00\x40\xb9"
#define TL_CANCELLABLE_NUMBER_CODE "\xe8\x03\x01\xaa"
#define TL_NO_ROOM "it begins or ends with an instruction that cannot move"

#endif
