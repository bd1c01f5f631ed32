#include "guest/agent/hooks/mailbox.h"

#include "core/base/syscall.h"
#include "core/protocol/mailbox.h"
#include "core/ring/pieces.h"
#include "core/ring/writer.h"
#include "guest/agent/process/tables.h"
#include "guest/patch/bare.h"

/* The wait is counted in steps, not timed, so that being stopped by Ctrl-Z uses up none of it. */
enum { PATIENCE_STEPS = 100, STEP_MS = 20 };

struct exchange {
    const struct tl_arena_view *view;
    struct tl_mailbox *mailbox;
    uint32_t turn;
    uint32_t heartbeat, patience;
};

/* One more than the heartbeat at which this process last gave up. */
static uint64_t stalled_at;

/* Planning may take long, so only a recorder that shows no sign of life is given up on. */
static bool is_patient(struct exchange *exchange) {
    uint32_t heartbeat = atomic_load(&exchange->view->arena->heartbeat);
    if (heartbeat != exchange->heartbeat) exchange->patience = PATIENCE_STEPS;
    exchange->heartbeat = heartbeat;
    if (!exchange->patience--) stalled_at = (uint64_t)heartbeat + 1;
    return stalled_at != (uint64_t)heartbeat + 1 && tl_ring_arena_for_plans();
}

static bool claim_mailbox(struct exchange *exchange) {
    while (is_patient(exchange)) {
        for (uint32_t i = 0; i < TL_MAILBOXES; i++) {
            struct tl_mailbox *mailbox = tl_arena_piece(exchange->view, TL_PIECE_MAILBOX + i);
            if (!mailbox) break;
            exchange->mailbox = mailbox;
            exchange->turn = atomic_load(&exchange->mailbox->turn);
            if (tl_mail_state(exchange->turn) == TL_MAIL_FREE &&
                tl_mail_step(exchange->mailbox, &exchange->turn, TL_MAIL_FILLING))
                return true;
        }
        if (!exchange->mailbox) break;
        tl_futex_wait(&exchange->mailbox->turn, exchange->turn, STEP_MS);
    }
    return false;
}

static bool hand_over(struct exchange *exchange, enum tl_mail_state state) {
    if (!tl_mail_step(exchange->mailbox, &exchange->turn, state)) return false;
    atomic_fetch_add(&exchange->view->arena->mail_bell, 1);
    tl_futex_wake(&exchange->view->arena->mail_bell);
    return true;
}

/* Hands the mailbox to the recorder and waits to have it back. */
static bool send_and_wait(struct exchange *exchange, enum tl_mail_state state) {
    struct tl_mailbox *mailbox = exchange->mailbox;
    if (!hand_over(exchange, state)) return false;
    while (atomic_load(&mailbox->turn) == exchange->turn && is_patient(exchange))
        tl_futex_wait(&mailbox->turn, exchange->turn, STEP_MS);
    uint32_t answered = exchange->turn - state + TL_MAIL_STATES + TL_MAIL_ANSWERED;
    if (atomic_load(&mailbox->turn) != answered) return false;
    exchange->turn = answered;
    exchange->patience = PATIENCE_STEPS;
    return true;
}

static bool receive(struct exchange *exchange, uint8_t *answer, size_t total) {
    for (size_t done = 0;;) {
        size_t size = exchange->mailbox->size;
        if (size > TL_MAIL_CAPACITY || size > total - done) return false;
        __builtin_memcpy(answer + done, exchange->mailbox->bytes, size);
        done += size;
        if (done == total) return true;
        if (!send_and_wait(exchange, TL_MAIL_MORE)) return false;
    }
}

uint8_t *tl_mail_ask(size_t (*write_request)(uint8_t *bytes, void *context), void *context, size_t *size) {
    struct exchange exchange = {.view = tl_ring_arena_for_plans(), .patience = PATIENCE_STEPS};
    if (!exchange.view || !claim_mailbox(&exchange)) return NULL;
    struct tl_mailbox *mailbox = exchange.mailbox;
    uint8_t *answer = NULL;
    tl_agent_memory.data_end = tl_agent_end();
    mailbox->size = (uint32_t)write_request(mailbox->bytes, context);
    if (mailbox->size && send_and_wait(&exchange, TL_MAIL_ASKED)) {
        *size = mailbox->total;
        answer = tl_pages_map(*size);
        if (answer) tl_agent_memory.answer_bytes = *size;
    }
    bool whole = answer && receive(&exchange, answer, *size);
    if (tl_mail_step(mailbox, &exchange.turn, TL_MAIL_FREE) && whole) return answer;
    if (answer) tl_mail_release(answer, *size);
    return NULL;
}

void tl_mail_release(uint8_t *answer, size_t size) {
    tl_pages_unmap(answer, size);
    tl_agent_memory.released_bytes += size;
    tl_agent_memory.answer_bytes = 0;
}

bool tl_mail_post(size_t (*write_request)(uint8_t *bytes, void *context), void *context) {
    struct exchange exchange = {.view = tl_ring_arena_for_plans(), .patience = PATIENCE_STEPS};
    if (!exchange.view || !claim_mailbox(&exchange)) return false;
    exchange.mailbox->size = (uint32_t)write_request(exchange.mailbox->bytes, context);
    return hand_over(&exchange, TL_MAIL_POSTED);
}
