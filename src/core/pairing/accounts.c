#include "core/pairing/accounts.h"

#include "core/pairing/stack.h"

#include <string.h>

struct tl_account {
    uint64_t since[TL_SPAN_METERS], cost[TL_SPAN_METERS];
    uint32_t known;  /* the meters that were read at every begin and end */
    uint32_t thread; /* the thread on which the call began */
    bool is_recursive;
};

bool tl_accounts_take(struct tl_pairing_thread *thread, uint32_t process_id, uint32_t thread_id,
                      uint32_t known, const void *values, size_t size) {
    struct tl_readings *readings = &thread->readings;
    if (size != sizeof readings->values) return false;
    memcpy(readings->values, values, size);
    readings->known = known;
    readings->thread = thread_id;
    thread->process->accounts.process = process_id;
    return true;
}

void tl_accounts_release(struct tl_accounts *accounts) {
    TL_RELEASE(&accounts->all);
    TL_RELEASE(&accounts->unused);
}

static struct tl_account *account_at(const struct tl_pairing_thread *thread, uint32_t place) {
    return &thread->process->accounts.all.items[place - 1];
}

uint32_t tl_account_open(struct tl_pairing_thread *thread, uint32_t site) {
    struct tl_accounts *accounts = &thread->process->accounts;
    const struct tl_readings *readings = &thread->readings;
    if (!readings->known) return 0;
    if (!accounts->unused.count) {
        TL_EXTEND(&accounts->all, accounts->all.count + 1);
        TL_PUSH(&accounts->unused, (uint32_t)accounts->all.count);
    }
    uint32_t place = accounts->unused.items[--accounts->unused.count];
    *account_at(thread, place) = (struct tl_account){.known = readings->known,
                                                     .thread = readings->thread,
                                                     .is_recursive = tl_map_get(&readings->open_calls, site)};
    return place;
}

void tl_account_resume(struct tl_pairing_thread *thread, const struct tl_open_span *span) {
    struct tl_account *account = account_at(thread, span->account);
    struct tl_readings *readings = &thread->readings;
    account->known &= readings->known;
    memcpy(account->since, readings->values, sizeof account->since);
    tl_map_set(&readings->open_calls, span->site, tl_map_get(&readings->open_calls, span->site) + 1);
}

void tl_account_suspend(struct tl_pairing_thread *thread, const struct tl_open_span *span) {
    struct tl_account *account = account_at(thread, span->account);
    struct tl_readings *readings = &thread->readings;
    account->known &= readings->known;
    /* A child of vfork writes as its parent, with a CPU clock that starts anew. */
    for (unsigned meter = 0; meter < TL_SPAN_METERS; meter++)
        if (readings->values[meter] > account->since[meter])
            account->cost[meter] += readings->values[meter] - account->since[meter];
    tl_map_set(&readings->open_calls, span->site, tl_map_get(&readings->open_calls, span->site) - 1);
}

void tl_account_close(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint64_t id,
                      bool finished) {
    struct tl_accounts *accounts = &thread->process->accounts;
    const struct tl_event_source *source = thread->process->source;
    const struct tl_account *account = account_at(thread, span->account);
    uint32_t flags = TL_VALUE_IS_COST | (account->is_recursive ? TL_VALUE_IS_RECURSIVE : 0) |
                     (finished ? 0 : TL_VALUE_IS_UNFINISHED);
    struct tl_event event = {TL_EVENT_VALUE, accounts->process, account->thread, .time = span->start};
    for (enum tl_span_meter meter = 0; meter < TL_SPAN_METERS; meter++) {
        if (!(account->known >> meter & 1)) continue;
        struct tl_bytes cost = {&account->cost[meter], sizeof(uint64_t)};
        event.value = (struct tl_value_event){0, span->site, TL_VALUE_U64, flags, meter, cost, id};
        source->write_cost(source->context, &event);
    }
    TL_PUSH(&accounts->unused, span->account);
}
