/* Mends the system calls that a tracer's stop has cut short. The kernel restarts most calls by itself. Some
 * it ends with EINTR or with a part of their work done, as for a signal's handler. The tracer then diverts
 * the thread to the finisher, a routine that ends the call as it would have ended. Assembly reads this file
 * too.
 *
 * The tracer is the recorder, or a helper process that shares the program's memory, so this calls no library.
 * The finisher runs on the diverted thread. */
#ifndef TL_CORE_HOLD_CUT_CALL_H
#define TL_CORE_HOLD_CUT_CALL_H

#define TL_CUT_CALL_SIZE 96
#define TL_FINISHER_MAGIC 0x6873696e69666c74

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A call that was cut short. In a diverted thread this lies on the stack, below the red zone. */
struct tl_cut_call {
    uint64_t agent_mark, own_mark; /* tl_wrap_mark of the finisher's address, and of TL_FINISHER_MAGIC */
    long number, arguments[6];
    long result;
    uint64_t since_ns; /* when it began to wait */
    uint64_t pc;       /* where it returns to */
};

_Static_assert(sizeof(struct tl_cut_call) == TL_CUT_CALL_SIZE, "assembly depends on this");

enum tl_call_data {
    TL_NO_DATA,
    TL_BYTES,   /* an address and a size */
    TL_VECTOR,  /* of struct iovec, and their number */
    TL_MESSAGE, /* a struct msghdr */
    TL_BATCH,   /* of struct mmsghdr, and their number */
    TL_FILE,    /* sendfile's */
    TL_AIO_EVENTS,
    TL_SUBMISSIONS, /* io_uring's */
};

/* Arguments are counted from 1 here, and 0 is none. */
struct tl_call_shape {
    uint16_t number;
    uint8_t data, data_at;
    uint8_t readiness; /* POLLIN or POLLOUT, if the first argument is a descriptor to wait for */
    uint8_t flags_at;  /* MSG_* */
    uint8_t milliseconds_at, timespec_at;
};

/* NULL for a call that needs at most to begin again. */
const struct tl_call_shape *tl_call_shape(long number);

/* ---- The tracer's part ---- */

/* What a thread was doing just before it was stopped. All zeros is nothing known. */
struct tl_blocking {
    uint64_t since_ns; /* 0 if unknown */
    uint64_t sleeps;   /* how often it had gone to sleep */
};

/* Each processor's scheduler has a clock of its own. All zeros is an empty one, which is good for a moment.
 */
struct tl_scheduler_clocks {
    int64_t offsets[1024];
};

/* Before the stop; it may move the caller to another processor for a moment. Fills in the call's number,
 * which is -1 if there is none, its arguments and its pc. */
struct tl_blocking tl_blocking_of(long tid, struct tl_scheduler_clocks *clocks, struct tl_cut_call *call);
/* After the stop: whether it had not woken and slept again since. */
bool tl_is_still_blocking(long tid, struct tl_blocking blocking);

enum tl_cut_remedy {
    TL_CALL_IS_WHOLE,
    TL_CALL_BEGINS_AGAIN,
    TL_CALL_NEEDS_FINISHER,
};

/* After the stop: judges a call that has just returned, and sets its `since_ns`. */
enum tl_cut_remedy tl_cut_call_judge(long tid, struct tl_cut_call *call, struct tl_blocking blocking);
/* Instead of the finisher, for a caller that does not mind its arguments changed: takes the time that has
 * passed off the time-out, so that the call can begin again. False if that will not do. */
bool tl_cut_call_shorten(struct tl_cut_call *call);
/* Marks a struct tl_cut_call that is to lie at that address. */
void tl_cut_call_mark(struct tl_cut_call *call, uint64_t address, uint64_t finisher);
/* Whether these words of a stack, which lie at `address`, begin one. Then `*pc` is where it will return to.
 */
bool tl_cut_call_lies_at(const uint64_t *words, size_t count, uint64_t address, uint64_t *pc);

/* ---- The thread's part ---- */

/* Where a diverted thread goes on, with the stack pointer at the struct tl_cut_call. The result's register
 * holds -EINTR if a signal's handler has run meanwhile. */
void tl_finisher(void);
/* The address of a copy of it that is never unmapped, or 0. */
uint64_t tl_finisher_copy(void);
long tl_finish_call(const struct tl_cut_call *call, long wakening);

/* A system call of the finisher's. During it, the marker register holds TL_FINISHER_MAGIC xor the address at
 * which it returns. A tracer that cuts it short moves the result there, and leaves in its place what
 * tl_finisher gets. */
struct tl_finisher_result {
    long result, was_cut;
};

struct tl_finisher_result tl_finisher_call(long number, const long arguments[6]);
#endif

#endif
