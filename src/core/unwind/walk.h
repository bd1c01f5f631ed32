/* Walks a thread's stack, live or copied, by .eh_frame and, where code has none, by frame pointers. This
 * folder serves any thread of the recorder or of a guest, also in a signal handler: it allocates nothing,
 * takes no lock, and needs about 6 KB of stack. */
#ifndef TL_CORE_UNWIND_WALK_H
#define TL_CORE_UNWIND_WALK_H

#include "core/unwind/expression.h"

#include <stdatomic.h>

struct tl_unwind_module {
    struct tl_eh_frame frame; /* all zeros for code with no unwind information, such as a JIT's */
    uint64_t bias;            /* an address in the process, less the same one in `frame` */
    bool is_plt;              /* then `frame` is not used */
    uint32_t plt_depth;       /* the bytes that have been pushed since the call */
};

/* An entry that is all zeros is free. */
struct tl_unwind_cache_entry {
    _Atomic uint64_t check, rule;
};

/* Serves one address space. Threads and signal handlers may share it, if they may share `find`. */
struct tl_unwinder {
    uint16_t machine;        /* EM_X86_64 or EM_AARCH64 */
    uint64_t signature_bits; /* cleared from return addresses: AArch64's pointer authentication */
    /* Fills `module`, which comes zeroed, for the code at `address`. False if no code is there. With NULL
     * for it, a walk takes only the cached short rules, and far less stack. */
    bool (*find)(void *context, uint64_t address, struct tl_unwind_module *module);
    void *context;
    struct tl_unwind_cache_entry *cache;
    size_t cache_size; /* a power of two, at least 2 */
};

enum tl_walk_end {
    TL_WALK_WHOLE,    /* it reached an outermost stack frame */
    TL_WALK_CUT,      /* memory or unwind information ran out, or made no sense */
    TL_WALK_TOO_DEEP, /* `addresses` is full */
};

struct tl_walk {
    size_t count;
    enum tl_walk_end end;
    uint64_t sp;         /* where it stopped */
    uint64_t guessed_at; /* the stack pointer of the first stack frame with no unwind information, or 0 */
    bool is_at_root;     /* the last stack frame's unwind information says that it has no caller */
    bool lacks_rule;     /* it was cut for want of `find` */
};

/* Stores an address for each stack frame, innermost first. Each lies in the instruction that is under way, so
 * it can be named as it is: a caller's is its return address less one. */
struct tl_walk tl_unwind(const struct tl_unwinder *unwinder, const struct tl_registers *registers,
                         const struct tl_memory *memory, uint64_t *addresses, size_t capacity);

/* Empties the cache. Call it when code is mapped where other code was. */
void tl_unwinder_forget(const struct tl_unwinder *unwinder);

#endif
