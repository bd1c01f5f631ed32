/* The records by which an agent tells of the system calls that it watches: the waits, the wakes and the IO.
 *
 * A call has a begin, written before it so that a hang shows, and an end. A *frame* pairs the two: some bits
 * of the stack pointer, which tell a signal handler's calls from the one that it has interrupted. */
#ifndef TL_CORE_RING_CALL_RECORDS_H
#define TL_CORE_RING_CALL_RECORDS_H

#include "core/ring/stack_records.h"

#include <stdbool.h>
#include <sys/socket.h>

/* The site is the frame. The stack pointer holds the result's low 32 bits. */
#define TL_SLOT_CALL_END 40
/* The site is a stack's number or 0. The words are a key, and what tl_call_word makes. The data are the
 * nanoseconds of a time-out if the flags say so, or else the address that the call sends or connects to. */
#define TL_SLOT_CALL_BEGIN 128
/* Just before a poll's end: a descriptor's number, or the data of an epoll event; and the POLL* bits.
 * Before the end of a read or a write: the number that its descriptor has now, if that may have changed. */
#define TL_SLOT_READY 129
/* A descriptor's number, and that of its peer if it is the second of a socket pair. The data are a struct
 * tl_description, and then two socket addresses or a path. The site is 1 if it was made just now. */
#define TL_SLOT_DESCRIPTOR 130
/* A descriptor's number. The data are its path, which its description lacked. */
#define TL_SLOT_PATH 131
/* What epoll_ctl has set: the numbers of the epoll and, above that, of the descriptor; and the event's data.
 */
#define TL_SLOT_INTEREST 132
/* An end whose result is its first word. */
#define TL_SLOT_TIMED_END 133

static inline bool tl_is_call_slot(uint32_t kind) {
    return kind == TL_SLOT_CALL_END || (kind >= TL_SLOT_CALL_BEGIN && kind <= TL_SLOT_TIMED_END);
}

/* What a call does. The comments give its key and its value. */
enum tl_call_op {
    TL_CALL_IGNORED,
    /* From here on the key is a descriptor's number, or 0. */
    TL_CALL_READ,
    TL_CALL_PEEK,
    TL_CALL_WRITE,
    TL_CALL_COPY, /* it writes to that descriptor; the value is the number of the one that it reads */
    TL_CALL_SYNC,
    TL_CALL_ACCEPT,
    TL_CALL_CONNECT,
    TL_CALL_HANG_UP,   /* a close or a shutdown; it has no end */
    TL_CALL_LOCK_FILE, /* as for the next, 1 more than the first byte of a range, or 0 */
    TL_CALL_UNLOCK_FILE,
    TL_CALL_CHANGE_FILE, /* any other call that may wait for a file system */
    TL_CALL_EPOLL,       /* the time-out in milliseconds, as for the next, or -1 */
    TL_CALL_LAST_ON_DESCRIPTOR = TL_CALL_EPOLL,

    TL_CALL_POLL,
    TL_CALL_FUTEX_WAIT, /* the address; the word that is expected there */
    TL_CALL_FUTEX_WAKE, /* the address; the most threads to wake */
    TL_CALL_SLEEP,
    TL_CALL_AWAIT_SIGNAL,
    TL_CALL_SIGNAL,      /* a pid, below a tid; the signal. It has no end */
    TL_CALL_AWAIT_CHILD, /* the pid, or 0 for any; the result is the child's pid */
    TL_CALL_IPC,         /* the id, below a semaphore's number; a TL_IPC_* */
    TL_CALL_END_THREAD,  /* these three have no end */
    TL_CALL_END_PROCESS,
    TL_CALL_END_WAITS, /* no system call: from here on, the process's waits are not to be believed */
    TL_CALL_OPS
};

enum {
    TL_CALL_SHARED = 1,       /* the futex is not private */
    TL_CALL_OWNED = 2,        /* the futex holds its owner's tid, and unlocking it wakes one thread */
    TL_CALL_NEVER_WAITS = 4,  /* as its flags ask */
    TL_CALL_HAS_TIME_OUT = 8, /* the data hold one */
    TL_CALL_MONOTONIC = 16,   /* that time-out is a reading of this clock */
    TL_CALL_REAL_TIME = 32,   /* or of this one */
    TL_CALL_GIVES = 64,       /* a TL_CALL_IPC sends a message or raises a semaphore */
};

enum { TL_CALL_OP_BITS = 5, TL_CALL_FLAG_BITS = 7, TL_CALL_FRAME_BITS = 20, TL_CALL_FRAME_SHIFT = 4 };

static inline uint32_t tl_call_frame(uint64_t sp) {
    return (uint32_t)(sp >> TL_CALL_FRAME_SHIFT) % (1U << TL_CALL_FRAME_BITS);
}

static inline uint64_t tl_call_word(enum tl_call_op op, uint32_t flags, uint32_t frame, uint32_t value) {
    return ((frame << TL_CALL_FLAG_BITS | flags) << TL_CALL_OP_BITS | op) | (uint64_t)value << 32;
}

static inline bool tl_call_has_end(enum tl_call_op op) {
    return op != TL_CALL_HANG_UP && op != TL_CALL_SIGNAL && op < TL_CALL_END_THREAD;
}

enum { TL_DESCRIPTOR_BITS = 28, TL_LONGEST_ADDRESS = 112 };

/* What a descriptor stands for. Its number holds for the whole recording, so a forked child goes on using its
 * parent's. An agent describes it again, under a new number, once the arena's `descriptor_epoch` has changed.
 */
struct tl_description {
    uint64_t device, inode;
    uint32_t fd, mode;
    uint32_t status_flags;
    uint32_t peer_pid; /* of a Unix socket */
    uint16_t socket_type;
    uint8_t own_address_size, peer_address_size;
    uint32_t unused;
};

#endif
