/* The recorder's end of core/protocol/mailbox.h. */
#include "core/base/syscall.h"
#include "core/base/text.h"
#include "core/format/tick/meters.h"
#include "core/ring/reader.h"
#include "recorder/hooks/plan_requests.h"

#include <sys/resource.h>

enum { IDLE_MS = 1000, ABANDONED_AFTER_S = 10 };

struct delivery {
    struct tl_buffer answer;
    size_t sent;
    uint32_t turn; /* as last seen */
    uint64_t since_ns;
};

struct tl_hooks {
    const struct tl_arena_view *view;
    /* Guards the answerer. Lock order: before the hook log's and the stubs'. */
    pthread_mutex_t planning;
    struct tl_answerer answerer;
    struct delivery deliveries[TL_MAILBOXES];
    uint8_t request[TL_MAIL_CAPACITY]; /* a copy, which the program cannot change while it is read */
    pthread_t thread;
    atomic_bool stopping;
    bool stopped;
};

static void send_piece(struct tl_mailbox *mailbox, struct delivery *delivery, uint32_t turn) {
    size_t size = TL_MIN(delivery->answer.size - delivery->sent, TL_MAIL_CAPACITY);
    if (atomic_load(&mailbox->turn) != turn) return;
    mailbox->size = (uint32_t)size;
    mailbox->total = delivery->answer.size;
    if (size) memcpy(mailbox->bytes, delivery->answer.bytes + delivery->sent, size);
    delivery->sent += size;
    tl_mail_step(mailbox, &turn, TL_MAIL_ANSWERED);
    tl_futex_wake(&mailbox->turn);
}

/* A process that is killed while it holds a mailbox never gives it back. */
static void reclaim_if_abandoned(struct tl_mailbox *mailbox, struct delivery *delivery, uint32_t turn) {
    uint64_t now = tl_monotonic_ns();
    if (turn != delivery->turn) delivery->since_ns = now;
    delivery->turn = turn;
    if (now - delivery->since_ns > ABANDONED_AFTER_S * 1000000000ULL)
        tl_mail_step(mailbox, &turn, TL_MAIL_FREE);
}

static void serve_mailbox(struct tl_hooks *hooks, uint32_t index) {
    struct tl_mailbox *mailbox = tl_arena_find(hooks->view, TL_PIECE_MAILBOX + index);
    if (!mailbox) return;
    struct delivery *delivery = &hooks->deliveries[index];
    uint32_t turn = atomic_load(&mailbox->turn);
    enum tl_mail_state state = tl_mail_state(turn);
    if (state == TL_MAIL_ASKED || state == TL_MAIL_POSTED) {
        size_t size = mailbox->size;
        size = TL_MIN(size, TL_MAIL_CAPACITY);
        memcpy(hooks->request, mailbox->bytes, size);
        delivery->answer.size = delivery->sent = 0;
        pthread_mutex_lock(&hooks->planning);
        tl_answer_plan_request(&hooks->answerer, tl_cursor_over(hooks->request, size), &delivery->answer);
        pthread_mutex_unlock(&hooks->planning);
    }
    if (state == TL_MAIL_ASKED || state == TL_MAIL_MORE)
        send_piece(mailbox, delivery, turn);
    else if (state == TL_MAIL_POSTED)
        tl_mail_step(mailbox, &turn, TL_MAIL_FREE);
    else if (state != TL_MAIL_FREE)
        reclaim_if_abandoned(mailbox, delivery, turn);
}

static void *serve(void *context) {
    struct tl_hooks *hooks = context;
    _Atomic uint32_t *bell = &hooks->view->arena->mail_bell;
    for (uint32_t rung = atomic_load(bell); !atomic_load(&hooks->stopping); rung = atomic_load(bell)) {
        for (uint32_t i = 0; i < TL_MAILBOXES; i++) serve_mailbox(hooks, i);
        tl_futex_wait(bell, rung, IDLE_MS);
    }
    return NULL;
}

/* Modules' files stay open, as far as this allows. The program is forked by now, and keeps the limit that it
 * was given. */
static void allow_many_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

struct tl_hooks *tl_hooks_start(const struct tl_arena_view *view, struct tl_filter *filter,
                                struct tl_wanted_values *values, bool only_waits) {
    struct tl_hooks *hooks = TL_NEW(struct tl_hooks);
    allow_many_files();
    hooks->view = view;
    pthread_mutex_init(&hooks->planning, NULL);
    hooks->answerer = (struct tl_answerer){filter, view->arena->wraps, .hook_log = tl_hook_log_new(),
                                           .undoable = view->arena->has_budget};
    hooks->answerer.counts_allocations = view->arena->meters >> TL_BY_MALLOCS & 1;
    hooks->answerer.only_waits = only_waits;
    hooks->answerer.view = view;
    hooks->answerer.values = values;
    tl_wanted_post(values, view);
    uint64_t signals = tl_signals_block();
    hooks->stopped = pthread_create(&hooks->thread, NULL, serve, hooks) != 0;
    tl_signals_restore(signals);
    return hooks;
}

void tl_hooks_stop(struct tl_hooks *hooks) {
    if (hooks->stopped) return;
    atomic_store(&hooks->stopping, true);
    atomic_fetch_add(&hooks->view->arena->mail_bell, 1);
    tl_futex_wake(&hooks->view->arena->mail_bell);
    pthread_join(hooks->thread, NULL);
    hooks->stopped = true;
}

void tl_hooks_free(struct tl_hooks *hooks) {
    for (size_t i = 0; i < TL_MAILBOXES; i++) tl_buffer_release(&hooks->deliveries[i].answer);
    tl_hook_log_free(hooks->answerer.hook_log);
    tl_answerer_release(&hooks->answerer);
    pthread_mutex_destroy(&hooks->planning);
    tl_free(hooks);
}

bool tl_hooks_are_planned(const struct tl_hooks *hooks) {
    for (uint32_t i = 0; i < TL_MAILBOXES; i++) {
        struct tl_mailbox *mailbox = tl_arena_find(hooks->view, TL_PIECE_MAILBOX + i);
        if (mailbox && tl_mail_state(atomic_load(&mailbox->turn)) == TL_MAIL_POSTED) return false;
    }
    return true;
}

static const struct tl_known_state *known_state(const struct tl_hooks *hooks, uint32_t state) {
    return state && state <= hooks->answerer.states.count ? &hooks->answerer.states.items[state - 1] : NULL;
}

bool tl_hooks_claims(struct tl_hooks *hooks, uint32_t state, uint64_t address) {
    pthread_mutex_lock(&hooks->planning);
    const struct tl_known_state *known = known_state(hooks, state);
    bool claims = known && tl_claims_hold(&known->state->claims, address);
    pthread_mutex_unlock(&hooks->planning);
    return claims;
}

void tl_hooks_pin(struct tl_hooks *hooks, uint32_t state, uint64_t address) {
    pthread_mutex_lock(&hooks->planning);
    const struct tl_known_state *known = known_state(hooks, state);
    if (known && known->file->planner->survey) {
        tl_mark(known->file->planner->survey, address, TL_MARK_PINNED);
        known->file->pins++;
    }
    pthread_mutex_unlock(&hooks->planning);
}

uint32_t tl_hooks_write_site(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site) {
    return tl_hook_log_write_site(hooks->answerer.hook_log, catalog, site);
}

void tl_hooks_write_switched_off(struct tl_hooks *hooks, struct tl_catalog_writer *catalog, uint32_t site,
                                 uint64_t ticks) {
    tl_hook_log_write_switched_off(hooks->answerer.hook_log, catalog, site, ticks);
}

const char *tl_hooks_describe_escape(struct tl_hooks *hooks, uint32_t cause) {
    return tl_hook_log_escape(hooks->answerer.hook_log, cause);
}

void tl_hooks_write_refusals(struct tl_hooks *hooks, struct tl_catalog_writer *catalog) {
    tl_hook_log_write_refusals(hooks->answerer.hook_log, catalog);
    if (hooks->stopped) tl_hook_log_write_sources(hooks->answerer.hook_log, catalog);
}

void tl_hooks_each_warning(struct tl_hooks *hooks, void (*warn)(void *context, const char *text),
                           void *context) {
    TL_EACH (file, &hooks->answerer.files.all) {
        if (!(*file)->fault) continue;
        char *text = tl_format("%s ran without hooks: %s", (*file)->loaded_as, (*file)->fault);
        warn(context, text);
        tl_free(text);
    }
    TL_EACH (warning, &hooks->answerer.values->warnings) warn(context, *warning);
    tl_filter_each_miss(hooks->answerer.filter, warn, context);
}
