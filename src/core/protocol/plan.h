/* This folder has the layouts that the recorder and the agent must agree on; any thread of either may use
 * them.
 *
 * A patch plan: all that it takes to hook some functions of one module, wherever that is loaded. The planner
 * writes it and the guest applies it without decoding any code. Assembly reads this file too.
 *
 *     | struct tl_plan | windows | edits | fixups | the area's bytes |
 *
 * The area is mapped near the module. It begins with a table of routines, which the guest fills, and holds
 * the stubs and their unwind information. Addresses are the module's own; offsets count from the start of the
 * area.
 */
#ifndef TL_CORE_PROTOCOL_PLAN_H
#define TL_CORE_PROTOCOL_PLAN_H

/* What is known about code that a tail jump leads to. */
#define TL_TARGET_INSIDE 0   /* no function starts there, so the jump is no call */
#define TL_TARGET_HOOKED 1   /* its exits are always recorded */
#define TL_TARGET_FOLLOWED 2 /* they are recorded while a tail call is pending */
#define TL_TARGET_LOST 3     /* they are not seen */

/* Intercepts from this one on are wraps: see guest/agent/intercepts/wrap.h. */
#define TL_FIRST_WRAP 64

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* What stubs call, with an event's tag. Each keeps every register and flag. */
enum tl_routine {
    TL_ROUTINE_EVENT,
    TL_ROUTINE_TAIL,         /* a tail jump to a hooked function */
    TL_ROUTINE_TAIL_PENDING, /* one to a followed function: marks this stack pointer as pending */
    TL_ROUTINE_IF_PENDING,   /* an exit of a followed function */
    TL_ROUTINE_INDIRECT,     /* also given the jump's target, by which it picks one of the above */
    TL_ROUTINE_INDIRECT_IF_PENDING,
    TL_ROUTINE_INTERCEPT, /* the tag is an enum tl_intercept; the guest may answer in the function's place */
    TL_ROUTINE_SYSTEM_CALL, /* the tag has the TL_PROBE_* bits; before the call, it is given the call's
                               address */
    TL_ROUTINES
};

enum {
    TL_PROBE_AFTER = 1,
    /* What is watched is a call of glibc's routine for cancellable system calls. That takes a pointer, and
     * then the number and the arguments. */
    TL_PROBE_CANCELLABLE = 2,
};

#define TL_AREA_MAGIC 0x7362757473206c74

/* How an area begins. The rest lets the recorder unwind through its stubs. */
struct tl_area_header {
    uint64_t routines[TL_ROUTINES];
    uint64_t magic;
    uint32_t size, code_end, eh_frame_hdr_offset;
    uint32_t unused;
};

/* Functions whose calls the guest needs to know of. */
enum tl_intercept {
    TL_INTERCEPT_NONE,
    TL_INTERCEPT_LOADER,
    TL_INTERCEPT_FIND_OBJECT,
    TL_INTERCEPT_VISIT_MODULE, /* the callback that an unwinder gives to dl_iterate_phdr */
    TL_INTERCEPT_EXECVE,
    TL_INTERCEPT_EXECVEAT,
    TL_INTERCEPT_FEXECVE,
    TL_INTERCEPT_PRCTL,
    TL_INTERCEPT_SYSCALL,
    TL_INTERCEPT_MLOCKALL,
    TL_INTERCEPT_CLONE,
    TL_INTERCEPT_INLINE_SECCOMP, /* the function may make that system call by itself */
    TL_INTERCEPT_INLINE_SET_TSC,
    TL_INTERCEPT_THREAD_BEGIN,
    TL_INTERCEPT_THREAD_END,
    TL_INTERCEPT_SIGALTSTACK,
    TL_INTERCEPT_COUNT_ALLOCATION,
    TL_INTERCEPT_NEW_HANDLER, /* an operator new that has failed looks for it */
    TL_INTERCEPT_CONTINUE,    /* it runs a C++ coroutine */

    TL_INTERCEPT_MMAP = TL_FIRST_WRAP,
    TL_INTERCEPT_MUNMAP,
    TL_INTERCEPT_MREMAP,
    TL_INTERCEPT_PKEY_MPROTECT,
    TL_INTERCEPT_CHANGE_PAGES, /* any other call that may make memory unreadable */
    /* An allocator's functions, by the shape of their arguments. */
    TL_INTERCEPT_MALLOC,
    TL_INTERCEPT_CALLOC,
    TL_INTERCEPT_MEMALIGN,
    TL_INTERCEPT_POSIX_MEMALIGN,
    TL_INTERCEPT_REALLOC,
    TL_INTERCEPT_REALLOCARRAY,
    TL_INTERCEPT_XALLOCX,
    TL_INTERCEPT_FREE,
    TL_INTERCEPT_LAST_HEAP = TL_INTERCEPT_FREE,
};

/* What a recording may ask the agent to watch. TL_WRAP_WAITS and TL_WRAP_IO both watch system calls. */
enum { TL_WRAP_HEAP = 1, TL_WRAP_IO = 2, TL_WRAP_PAGES = 4, TL_WRAP_WAITS = 8 };
enum { TL_WRAP_CALLS = TL_WRAP_IO | TL_WRAP_WAITS };

/* The system calls that TL_WRAP_PAGES is about. */
static inline bool tl_call_changes_pages(long number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap || number == SYS_mprotect ||
           number == SYS_pkey_mprotect || number == SYS_madvise || number == SYS_brk || number == SYS_shmdt;
}

struct tl_plan {
    uint64_t low, high; /* the module's extent, all of which stubs must reach */
    uint64_t dynamic;   /* the address of its PT_DYNAMIC, as a check */
    uint32_t window_count, edit_count, fixup_count;
    uint32_t area_size;
    uint32_t watched_offset, watched_count;
    uint32_t eh_frame_hdr_offset;
    uint16_t running;         /* the module may be in use */
    uint16_t guards_branches; /* its code is mapped with PROT_BTI */
    uint32_t undo_offset, undo_count;
    /* For a module with no .eh_frame_hdr, as static programs are: such an index, whose base is `low`. */
    uint32_t frame_index_offset, frame_index_count;
    uint64_t frame_records; /* the address of its .eh_frame */
};

/* Whole pages of code that hold edits. */
struct tl_window {
    uint64_t address, size;
};

enum { TL_MAX_EDIT_SIZE = 13 };

/* Edits are in an order in which running code may see them. */
struct tl_edit {
    uint64_t address;
    uint32_t stub; /* if not 0, tl_code_aim points the last four bytes at this offset */
    uint8_t size;
    uint8_t before[TL_MAX_EDIT_SIZE], after[TL_MAX_EDIT_SIZE];
    uint8_t is_island;
};

enum tl_fixup_kind {
    TL_FIXUP_DISTANCE, /* four bytes, which tl_code_aim points at the address */
    TL_FIXUP_ADDRESS,  /* eight bytes */
};

struct tl_fixup {
    uint32_t offset, kind;
    uint64_t address;
};

enum { TL_MAX_UNDO_SIZE = 8 };

/* One store towards switching a hook off. These are in the area, in an order in which running code may see
 * them. */
struct tl_undo {
    uint64_t place; /* an address, or an offset in the area */
    uint32_t site;
    uint16_t size, is_in_area;
    uint8_t bytes[TL_MAX_UNDO_SIZE];
};

/* Code whose exits the plan watches. These are in the area, by address. */
struct tl_watched {
    uint64_t address;
    uint32_t size;
    uint32_t target : 8; /* TL_TARGET_*, for a jump to its first byte */
    uint32_t site : 24;  /* if it is hooked */
};

static inline const struct tl_window *tl_plan_windows(const struct tl_plan *plan) {
    return (const struct tl_window *)(plan + 1);
}

static inline const struct tl_edit *tl_plan_edits(const struct tl_plan *plan) {
    return (const struct tl_edit *)(tl_plan_windows(plan) + plan->window_count);
}

static inline const struct tl_fixup *tl_plan_fixups(const struct tl_plan *plan) {
    return (const struct tl_fixup *)(tl_plan_edits(plan) + plan->edit_count);
}

static inline const uint8_t *tl_plan_area(const struct tl_plan *plan) {
    return (const uint8_t *)(tl_plan_fixups(plan) + plan->fixup_count);
}

/* The plan's size in bytes, which is a multiple of eight. */
static inline uint64_t tl_plan_size(const struct tl_plan *plan) {
    return (uint64_t)(tl_plan_area(plan) - (const uint8_t *)plan) + plan->area_size;
}
#endif

#endif
