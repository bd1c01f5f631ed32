/* What the planner must know of the processor and its toolchains. */
#ifndef TL_CODE_PLAN_X86_64_PROCESSOR_H
#define TL_CODE_PLAN_X86_64_PROCESSOR_H

enum {
    TL_PLAN_MACHINE = EM_X86_64,
    TL_SHORTEST_INSTRUCTION = 1,
    TL_JUMP_SIZE = 5, /* of a jump that reaches a stub */
    TL_HOP_SIZE = 2,  /* of a short one, to an island that holds such a jump */
    TL_HOP_REACH = 127,
    TL_JUMP_FITS_ANYWHERE = false,     /* in place of any one instruction */
    TL_CODE_REACH = INT32_MAX,         /* how far into a module stubs can serve */
    TL_SWAP_CALLS_SETCONTEXT = false,  /* in glibc, at the same stack pointer */
    TL_EPILOGUES_ARE_DESCRIBED = true, /* by unwind information */

    /* DWARF's numbers. A stub that has a frame keeps the link register, if there is one, in its second word.
     */
    TL_STUB_SP_COLUMN = 7,
    TL_STUB_RETURN_COLUMN = 16,
    TL_STUB_LINK_COLUMN = 0,
};

#define TL_SYSTEM_CALL_CODE "\x0f\x05"
/* In glibc's routine for cancellable system calls: testb $8, (%rdi) and mov %rsi, %rax. */
#define TL_CANCELLABLE_CHECK_CODE "\xf6\x07\x08"
#define TL_CANCELLABLE_NUMBER_CODE "\x48\x89\xf0"
#define TL_NO_ROOM "it has no room for a jump"

#endif
