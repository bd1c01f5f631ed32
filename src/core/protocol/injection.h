/* How a recorder drives an agent that it has mapped into a live process by itself.
 *
 *     | a stack | struct tl_agent_control | the agent's segments |
 *
 * For each step the recorder holds every thread and diverts it to the agent's entry point: one to work, the
 * others to wait. Only the worker is let run. If the recorder dies they all run, and still no thread is back
 * in the program while its code is half changed, since the worker is diverted last:
 *
 *     ARMED -worker-> WORKING -worker-> OVER         ARMED -any other-> OVER */
#ifndef TL_CORE_PROTOCOL_INJECTION_H
#define TL_CORE_PROTOCOL_INJECTION_H

#include "core/ring/arena.h"

#define TL_CONTROL_MAGIC (0x7469736900000000 + TL_ARENA_VERSION)

enum { TL_MAX_AREAS = 8192 };

enum tl_injection_turn { TL_TURN_OVER, TL_TURN_ARMED, TL_TURN_WORKING };

/* Each gives 0 or a negative errno: -EAGAIN if a thread is in the loader or holds the agent's lock. */
enum tl_injection_step {
    TL_STEP_JOIN,     /* maps the arena */
    TL_STEP_ANNOUNCE, /* asks for plans and does not wait, so that they are made while the process runs */
    TL_STEP_STAGE,    /* fetches them, maps their areas in place of any staged before, and lists those */
    TL_STEP_COMMIT,   /* changes the code; -EAGAIN also if the modules have changed since */
    TL_STEP_LIST,     /* ends the writing of events, and lists the areas */
    TL_STEP_REVERT,   /* puts the code back */
    TL_STEP_UNJOIN,   /* unmaps the arena, while threads may be within wrapped calls */
    TL_STEP_FREE,     /* unmaps all but the agent itself, once no thread can come back to it */
};

struct tl_listed_area {
    uint64_t start, size;
    uint64_t bias;
    uint64_t plan;  /* a struct tl_plan with its windows and edits; 0 once it is reverted */
    uint64_t state; /* of its module, as in core/protocol/mailbox.h */
};

/* Addresses are the process's. */
struct tl_agent_control {
    alignas(16) uint64_t start;
    uint64_t size;     /* of the whole mapping */
    uint64_t entry;    /* void (struct tl_agent_control *, bool works) */
    uint64_t finisher; /* of core/hold/cut_call.h; 0 until the first step */
    uint64_t arena;    /* 0 unless it is mapped */
    _Atomic uint32_t turn;
    uint32_t step;
    int32_t result;
    uint32_t area_count;
    uint32_t has_writable_code; /* some module has, as the step begins */

    char arena_value[TL_ARENA_VALUE_SIZE]; /* of TL_ARENA_VARIABLE; empty unless the agent is to follow an
                                              exec */
    int32_t arena_id;
    uint32_t room_size;  /* of the agent's thread-local storage */
    int64_t room_offset; /* from the thread pointer, as are the next two */
    int64_t tid_offset, rseq_offset;
    uint64_t unused;
    uint64_t salt;          /* differs from that of any other agent by more than a thread id */
    uint64_t loader;        /* its struct r_debug; 0 in a static program */
    uint64_t bias, dynamic; /* of the program */
    uint64_t magic;
};

/* Where the agent's code can be mapped from its file, so that samples and debuggers can name it. */
struct tl_agent_file {
    uint64_t device, inode;
    uint64_t address, size, offset;
    char path[4096];
};

/* What lies below the agent's first segment. */
struct tl_injected_block {
    struct tl_listed_area areas[TL_MAX_AREAS];
    struct tl_agent_file file;
    uint8_t stack[64 << 10];
    struct tl_agent_control control;
};

/* While the agent runs a wrapped function, a word of the stack holds this mark, made of the word's own place
 * and an address in the agent. */
static inline uint64_t tl_wrap_mark(uint64_t place, uint64_t address) {
    return ~place ^ address;
}

#endif
