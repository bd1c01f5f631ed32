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

/* A process's accounts, each of which sums the costs of one call. A span refers to its account by index +
 * 1. */
struct tl_accounts {
    uint32_t process; /* the process's id in the capture; 0 until there are readings */
    TL_ARRAY(struct tl_account) all;
    TL_ARRAY(uint32_t) unused;
};

/* A thread's latest meter readings. */
struct tl_readings {
    uint32_t thread;
    uint32_t known; /* a bit for each meter that was read */
    uint64_t values[TL_SPAN_METERS];
    struct tl_map open_calls; /* by site: how many of its calls are open */
};

/* Takes the readings of a TL_SLOT_METERS record. False if it is malformed. */
bool tl_accounts_take(struct tl_pairing_thread *thread, uint32_t process_id, uint32_t thread_id,
                      uint32_t known, const void *values, size_t size);
void tl_accounts_release(struct tl_accounts *accounts);

/* Opens an account for a call of `site` that is about to be pushed. 0 if the thread has no readings. */
uint32_t tl_account_open(struct tl_pairing_thread *thread, uint32_t site);
/* The functions below are only for spans that have an account. */
void tl_account_resume(struct tl_pairing_thread *thread, const struct tl_open_span *span);
void tl_account_suspend(struct tl_pairing_thread *thread, const struct tl_open_span *span);
/* Writes the span's costs as values that refer to `id`. */
void tl_account_close(struct tl_pairing_thread *thread, const struct tl_open_span *span, uint64_t id,
                      bool finished);

#endif
