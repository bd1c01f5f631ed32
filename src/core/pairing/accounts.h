/* What each hooked call costs by the meters of `record --meter`. A call is charged while it is on a thread's
 * stack, by that thread's latest readings. */
#ifndef TL_CORE_PAIRING_ACCOUNTS_H
#define TL_CORE_PAIRING_ACCOUNTS_H

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/format/tick/meters.h"

#include <stdbool.h>

struct tl_pairing_thread;
struct tl_open_span;

/* A process's. Spans know an account by its place, from 1. */
struct tl_accounts {
    uint32_t process; /* its id in the capture; 0 until there are readings */
    TL_ARRAY(struct tl_account) all;
    TL_ARRAY(uint32_t) unused;
};

/* A thread's. */
struct tl_readings {
    uint32_t thread;
    uint32_t known; /* a bit for each meter */
    uint64_t values[TL_SPAN_METERS];
    struct tl_map open_calls; /* how many each site has */
};

/* Takes a TL_SLOT_METERS. False if no guest wrote it. */
bool tl_accounts_take(struct tl_pairing_thread *thread, uint32_t process_id, uint32_t thread_id,
                      uint32_t known, const void *values, size_t size);
void tl_accounts_release(struct tl_accounts *accounts);

/* For a call of `site` that is about to go on the stack. 0 if the thread has no readings. */
uint32_t tl_account_open(struct tl_pairing_thread *thread, uint32_t site);
/* The rest are for spans with an account. */
void tl_account_resume(struct tl_pairing_thread *thread, const struct tl_open_span *span);
void tl_account_suspend(struct tl_pairing_thread *thread, const struct tl_open_span *span);
/* Writes its costs, which refer to the span by `id`. */
void tl_account_close(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint64_t id,
                      bool finished);

#endif
