/* How an agent asks the recorder for plans, through one of the arena's mailboxes.
 *
 *     FREE -agent-> FILLING -agent-> ASKED -recorder-> ANSWERED -agent-> FREE
 *                                                        ^  \-agent-> MORE -recorder-/
 *     FREE -agent-> FILLING -agent-> POSTED -recorder-> FREE
 *
 * Each step is a compare-and-swap of `turn`, which also counts the steps. So either side notices if the other
 * has given up, and whoever made a step owns the bytes until the next. */
#ifndef TL_CORE_PROTOCOL_MAILBOX_H
#define TL_CORE_PROTOCOL_MAILBOX_H

#include "core/ring/arena.h"

enum tl_mail_state {
    TL_MAIL_FREE,
    TL_MAIL_FILLING,
    TL_MAIL_ASKED,
    TL_MAIL_ANSWERED,
    TL_MAIL_MORE,
    TL_MAIL_POSTED
};

enum { TL_MAIL_STATES = 8, TL_MAIL_CAPACITY = TL_MAILBOX_SIZE - 16 };

struct tl_mailbox {
    _Atomic uint32_t turn; /* a futex */
    uint32_t size;         /* of this piece */
    uint64_t total;        /* of the whole answer */
    uint8_t bytes[TL_MAIL_CAPACITY];
};

static inline enum tl_mail_state tl_mail_state(uint32_t turn) {
    return (enum tl_mail_state)(turn % TL_MAIL_STATES);
}

/* Makes the step from `*turn` and updates that. False if the other side has made one first. */
static inline bool tl_mail_step(struct tl_mailbox *mailbox, uint32_t *turn, enum tl_mail_state state) {
    uint32_t expected = *turn;
    *turn = (expected / TL_MAIL_STATES + 1) * TL_MAIL_STATES + state;
    return atomic_compare_exchange_strong(&mailbox->turn, &expected, *turn);
}

/* A request lists every module of the process, so the recorder keeps nothing about processes and a forked
 * child just carries on. */
struct tl_mail_request {
    uint32_t pid, module_count;
    uint32_t target_module; /* counted from 1: the one that holds a tail jump's target; or 0 */
    uint32_t
        is_alone; /* no thread can go on in the middle of a run of instructions until the answer is applied */
    uint64_t target; /* in that module's own addresses */
};

/* A request with no modules is followed by these, and says where plans have been applied. A process may be
 * gone by the time that the recorder wants to read its stubs. */
struct tl_placed_area {
    uint64_t start, bias;
    uint64_t state; /* the one that its plan leads to */
};

/* The state of a module that the recorder cannot read, or whose plan could not be applied. */
#define TL_PATCH_STATE_UNUSABLE UINT32_MAX

/* For a new module, `path_size` bytes follow. */
struct tl_request_module {
    uint32_t state;   /* the recorder's number for the module with the plans applied to it so far; 0 if new */
    uint16_t running; /* its code may be under way */
    uint16_t path_size;
    uint64_t device, inode;
    /* Not 0 if it was loaded so long ago that the path may mislead: an address within it, if one is known. */
    uint64_t old_address;
};

/* Followed by a tl_answer_module for each module of the request. */
struct tl_mail_answer {
    uint32_t target; /* TL_TARGET_*, with its cause as in core/ring/escape.h */
    uint32_t unused;
};

/* Followed by `plan_size` bytes. */
struct tl_answer_module {
    uint32_t state;
    uint32_t plan_size;
};

#endif
