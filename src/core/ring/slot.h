/* What a thread puts in its ring. Assembly reads this file too.
 *
 * A slot is 128 bits, from the lowest: 56 of time, 40 of stack pointer, 24 of site and 8 of kind. The last
 * two make the tag. A hook's stack pointer is the one on entry, which is the same at a return and at a tail
 * jump: on x86-64 the address of the return address, on AArch64 the CFA. */
#ifndef TL_CORE_RING_SLOT_H
#define TL_CORE_RING_SLOT_H

#define TL_SLOT_SIZE 16
#define TL_TIME_BITS 56
#define TL_SITE_BITS 24

#define TL_SLOT_BEGIN 1
#define TL_SLOT_END 2
/* A .part clone begins. That is the same call, if the function's first half has just run. */
#define TL_SLOT_BEGIN_PART 3
#define TL_SLOT_TAIL 4    /* a tail jump to code whose exits are watched; it has no time */
#define TL_SLOT_RETURN 5  /* such code has returned */
#define TL_SLOT_ESCAPE 6  /* a tail jump to code that is not watched */
#define TL_SLOT_CATCH 7   /* an exception lands at this stack pointer */
#define TL_SLOT_JUMP 8    /* a longjmp does; what it leaves may be a coroutine */
#define TL_SLOT_SUSPEND 9 /* a context switch is entered */
#define TL_SLOT_RESUME 10 /* and returns, to the context that entered it at this stack pointer */
#define TL_SLOT_ENTER 11  /* a scoped zone, whose stack pointer lies within its function's frame */
#define TL_SLOT_LEAVE 12
#define TL_SLOT_OPEN 13         /* a zone that may outlive the function that begins it */
#define TL_SLOT_CLOSE 14        /* the innermost of those */
#define TL_SLOT_METHOD_ENTER 15 /* a runtime's method, which floats likewise */
#define TL_SLOT_METHOD_LEAVE 16 /* the innermost call of that one */
#define TL_SLOT_LAST_SPAN TL_SLOT_METHOD_LEAVE
#define TL_SLOT_PAUSE 17 /* the site is the reason, the stack pointer the ticks that it lasted */
#define TL_SLOT_LOSS 18  /* the stack pointer is how many events were dropped here */

/* From here on an event is a record. Its next slot holds two words, and those after that hold data, as many
 * bytes as its stack pointer says. */
#define TL_SLOT_FIRST_RECORD 64
#define TL_SLOT_THREAD_NAME 64 /* the first word is 1 if the kernel's name is no longer to replace it */
#define TL_SLOT_FAULT 65       /* the site is an enum tl_fault */
#define TL_SLOT_VALUE 66       /* its id; its type, plus 256 for an array */
#define TL_SLOT_COUNTER 67     /* a counter's bits; 1 if they are a double's */
#define TL_SLOT_INSTANT 68
#define TL_SLOT_MESSAGE 69
#define TL_SLOT_FRAME 70      /* its start and end; for a mark, when recording last stopped and 0 */
#define TL_SLOT_BETWEEN 71    /* its start and end */
#define TL_SLOT_TASK_BEGIN 72 /* its id and start */
#define TL_SLOT_TASK_END 73   /* likewise */
#define TL_SLOT_JIT_NAME 74   /* the code's address and size */
/* Readings for the next event. The site has a bit for each enum tl_span_meter that was read; the words are
 * that event's stack pointer and when reading began. */
#define TL_SLOT_METERS 80
/* Its first word is the stack pointer of the event that follows. Its second is that function's site << 32 |
 * the value's flags << 8 | its type. */
#define TL_SLOT_ARGUMENT 84
/* The site is an enum tl_escape for the TL_SLOT_ESCAPE that follows, and the first word its stack pointer.
 */
#define TL_SLOT_ESCAPE_CAUSE 87
#define TL_SLOT_SAVE 88            /* the program asks the flight recorder to save */
#define TL_SLOT_OBJECT 96          /* its address and size; the site is its type, or 0 */
#define TL_SLOT_GC_PHASE 97        /* a tickline_gc_step and the generation */
#define TL_SLOT_MANAGED_HEAP 98    /* the bytes reserved and used */
#define TL_SLOT_MANAGED_IO 99      /* the bytes, and the start or 0; the site is 1 for a read */
#define TL_SLOT_MANAGED_THREAD 100 /* one with no name has started */
/* The other kinds are in the files named *_records.h, and in coroutine_events.h. */

/* Hooks have the sites below this. */
#define TL_GUEST_SITES (1U << 18)
#define TL_FIRST_GUEST_SITE (TL_MAX_SITES - TL_GUEST_SITES)

/* Offsets within a struct tl_raw_event. */
#define TL_RAW_TAG 0
#define TL_RAW_SIZE 4
#define TL_RAW_TIME 8
#define TL_RAW_WORDS 16
#define TL_RAW_DATA 32

#define TL_TAG(kind, site) ((kind) << TL_SITE_BITS | (site))

#ifndef __ASSEMBLER__
#include <stdint.h>

#define TL_MAX_SITES (1U << TL_SITE_BITS)
#define TL_MAX_RECORD_SIZE (65536U + 256U)

/* What a program did wrong with the library. */
enum tl_fault {
    TL_FAULT_END_WITHOUT_BEGIN,
    TL_FAULT_NULL_NAME,
    TL_FAULT_LONG_NAME,
    TL_FAULT_LONG_DATA,
    TL_FAULT_BAD_VALUE,
    TL_FAULT_BAD_TIMES,
    TL_FAULT_TOO_MANY_SITES,
    TL_FAULT_OTHER_VERSION,
    TL_FAULT_CONFINED_METER,
    TL_FAULT_LEAVE_WITHOUT_ENTER,
    TL_FAULTS
};

/* An event on its way to a ring. */
struct tl_raw_event {
    uint32_t tag;
    uint32_t size; /* of a record's data; at most TL_MAX_RECORD_SIZE */
    uint64_t time; /* 0 for now */
    union {
        uint64_t sp;
        uint64_t words[2];
    };
    const void *data;
};

static inline uint64_t tl_raw_event_size(const struct tl_raw_event *event) {
    if (event->tag >> TL_SITE_BITS < TL_SLOT_FIRST_RECORD) return TL_SLOT_SIZE;
    return (event->size + 3ULL * TL_SLOT_SIZE - 1) / TL_SLOT_SIZE * TL_SLOT_SIZE;
}

struct tl_slot {
    uint64_t low, high;
};

static inline struct tl_slot tl_slot_make(uint64_t time, uint64_t sp, uint32_t tag) {
    return (struct tl_slot){(time << 8 >> 8) | sp << TL_TIME_BITS, (uint32_t)(sp >> 8) | (uint64_t)tag << 32};
}

/* Ticks since `origin`, which also undoes the loss of the top bits. */
static inline uint64_t tl_slot_time(struct tl_slot slot, uint64_t origin) {
    return (slot.low - origin) << 8 >> 8;
}

static inline uint64_t tl_slot_sp(struct tl_slot slot) {
    return slot.low >> TL_TIME_BITS | (uint64_t)(uint32_t)slot.high << 8;
}

static inline uint32_t tl_slot_site(struct tl_slot slot) {
    return (uint32_t)(slot.high >> 32) & (TL_MAX_SITES - 1);
}

static inline uint32_t tl_slot_kind(struct tl_slot slot) {
    return (uint32_t)(slot.high >> 56);
}
#endif

#endif
