#include "reader/analysis/waits/locks.h"

#include "core/base/text.h"
#include "core/capture/event_walk.h"
#include "reader/analysis/waits/manner.h"

#include <stdlib.h>

/* Each release costs a step for each thread that waits, so only so many are followed at once. */
enum { MOST_FOLLOWED_WAITERS = 1024 };

enum role { WAITER, HOLDER };

/* What is needed of a lock during the walk. */
struct state {
    uint64_t wanted_since,
        wanted_until;           /* the latest time in which selected threads waited without a break */
    uint64_t explained_until;   /* its holders are known up to here */
    uint32_t last_holder;       /* of a wait that never ended */
    TL_ARRAY(uint32_t) waiting; /* the threads' own entries for this lock that may still wait */
    bool is_listed;             /* it is in such a list */
};

struct tally {
    uint32_t lock;
    enum role role;
    uint32_t stack, thread;
    struct tl_weight weight;
    uint32_t functions[TL_PARTY_DEPTH]; /* filled at the end; 0 after the last */
};

struct gathering {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    bool by_thread;
    struct tl_contended_locks *result;
    TL_ARRAY(struct state) states; /* parallel to the locks */
    TL_ARRAY(struct tally) tallies;
    struct tl_intern lock_numbers, tally_numbers;
    struct tl_futex_uses uses;
    size_t distinct_locks;
    uint64_t wanted_until; /* the latest of any lock, before it was clipped to the range */
};

static struct tl_lock identity_of(const struct gathering *gathering, const struct tl_event *event,
                                  enum tl_wait_kind kind, uint32_t flags, uint64_t key) {
    uint32_t process = tl_capture_thread(gathering->capture, event->thread)->process;
    bool is_private = kind == TL_WAIT_FUTEX && !(flags & TL_WAIT_SHARED) && key;
    return (struct tl_lock){.kind = kind, .process = is_private ? process : 0, .key = key};
}

static struct tl_key key_of(const struct tl_lock *lock) {
    return (struct tl_key){.numbers = {lock->kind, lock->process, lock->key, lock->thread}};
}

static uint32_t find_or_add(struct gathering *gathering, struct tl_lock lock, const char *name) {
    uint64_t number = tl_intern(&gathering->lock_numbers, key_of(&lock));
    if (number > gathering->states.count) {
        lock.name = tl_strdup(lock.key ? name : "");
        TL_PUSH(&gathering->result->locks, lock);
        TL_EXTEND(&gathering->states, number);
        gathering->distinct_locks += !lock.thread;
    }
    return (uint32_t)number - 1;
}

static void add_tally(struct gathering *gathering, struct tally tally) {
    struct tl_key key = {.numbers = {tally.lock, tally.role, tally.stack, tally.thread}};
    uint64_t number = tl_intern(&gathering->tally_numbers, key);
    if (number > gathering->tallies.count)
        TL_PUSH(&gathering->tallies, tally);
    else
        tl_weight_add(&gathering->tallies.items[number - 1].weight, tally.weight);
}

/* `holder` had the lock from `since` to `until`. */
static void add_holder(struct gathering *gathering, struct tally holder, uint64_t since, uint64_t until) {
    struct state *state = &gathering->states.items[holder.lock];
    since = TL_MAX(TL_MAX(since, state->wanted_since), state->explained_until);
    until = TL_MIN(until, state->wanted_until);
    if (since >= until) return;
    state->explained_until = until;
    holder.role = HOLDER;
    holder.weight.amount = until - since;
    add_tally(gathering, holder);
}

static void add_wait(struct gathering *gathering, uint32_t index, const struct tl_event *event,
                     uint64_t start, uint64_t duration) {
    struct tl_lock *lock = &gathering->result->locks.items[index];
    if (duration > lock->worst || !lock->weight.count) {
        lock->worst = duration;
        lock->worst_start = start;
        lock->worst_thread = event->thread;
        lock->worst_stack = event->wait.stack;
    }
    struct tl_weight weight = {1, duration};
    tl_weight_add(&lock->weight, weight);
    add_tally(gathering, (struct tally){.lock = index,
                                        .role = WAITER,
                                        .stack = event->wait.stack,
                                        .thread = event->thread,
                                        .weight = weight});

    struct state *state = &gathering->states.items[index];
    if (start > state->wanted_until) state->wanted_since = start;
    state->wanted_until = TL_MAX(state->wanted_until, start + duration);
    state->last_holder = event->wait.outcome == TL_WAIT_UNFINISHED ? event->wait.waker : 0;
}

static void take_wait(struct gathering *gathering, const struct tl_event *event) {
    const struct tl_wait_event *wait = &event->wait;
    if (wait->outcome == TL_WAIT_ONGOING || !tl_known_wait_for_lock(&gathering->uses, wait)) return;
    uint64_t start = event->time, duration = tl_event_end(event) - start;
    duration -= TL_MIN(wait->late, duration);
    if (!tl_selects_interval(gathering->selection, start, duration)) return;
    gathering->wanted_until = TL_MAX(gathering->wanted_until, tl_event_end(event));
    tl_clip_interval(gathering->selection, &start, &duration);

    struct tl_lock lock = identity_of(gathering, event, wait->kind, wait->flags, wait->key);
    if (gathering->distinct_locks >= TL_MOST_LOCKS && !tl_intern_get(&gathering->lock_numbers, key_of(&lock)))
        lock = (struct tl_lock){.kind = wait->kind};
    uint32_t whole = find_or_add(gathering, lock, wait->name);
    add_wait(gathering, whole, event, start, duration);
    if (!gathering->by_thread || !event->thread) return;

    lock.thread = event->thread;
    uint32_t own = find_or_add(gathering, lock, wait->name);
    add_wait(gathering, own, event, start, duration);
    struct state *states = gathering->states.items;
    if (states[own].is_listed || states[whole].waiting.count == MOST_FOLLOWED_WAITERS) return;
    states[own].is_listed = true;
    TL_PUSH(&states[whole].waiting, own);
}

static void take_wake(struct gathering *gathering, const struct tl_event *event) {
    const struct tl_wake_event *wake = &event->wake;
    if (!wake->key || (wake->kind != TL_WAIT_FUTEX && wake->kind != TL_WAIT_FILE_LOCK)) return;
    struct tl_lock lock = identity_of(gathering, event, wake->kind, wake->flags, wake->key);
    uint64_t number = tl_intern_get(&gathering->lock_numbers, key_of(&lock));
    if (!number) return;
    struct tally holder = {
        .lock = (uint32_t)number - 1, .stack = wake->stack, .thread = event->thread, .weight.count = 1};
    uint64_t since = event->time - TL_MIN(wake->held, event->time);
    add_holder(gathering, holder, since, event->time);

    struct state *whole = &gathering->states.items[number - 1];
    size_t kept = 0;
    TL_EACH (own, &whole->waiting) {
        holder.lock = *own;
        add_holder(gathering, holder, since, event->time);
        struct state *state = &gathering->states.items[*own];
        state->is_listed = state->wanted_until > event->time;
        if (state->is_listed) whole->waiting.items[kept++] = *own;
    }
    whole->waiting.count = kept;
}

/* Wakes are read only from the first wait for a lock to the last, which may end long after the range. */
static void walk_waits_and_wakes(struct gathering *gathering) {
    const struct tl_capture *capture = gathering->capture;
    struct tl_event_walk *waits =
        tl_event_walk_new(capture, gathering->selection, TL_EVENT_BIT(TL_EVENT_WAIT));
    const struct tl_event *wait = tl_event_walk_next(waits);
    for (; wait && !gathering->states.count; wait = tl_event_walk_next(waits)) take_wait(gathering, wait);
    if (gathering->states.count) {
        struct tl_selection later = {.since = gathering->states.items[0].wanted_since, .until = UINT64_MAX};
        struct tl_event_walk *wakes = tl_event_walk_new(capture, &later, TL_EVENT_BIT(TL_EVENT_WAKE));
        const struct tl_event *wake = tl_event_walk_next(wakes);
        while (wait || (wake && wake->time <= gathering->wanted_until)) {
            if (wait && (!wake || wait->time < wake->time)) {
                take_wait(gathering, wait);
                wait = tl_event_walk_next(waits);
            } else {
                take_wake(gathering, wake);
                wake = tl_event_walk_next(wakes);
            }
        }
        tl_event_walk_free(wakes);
    }
    tl_event_walk_free(waits);
}

static void name_functions(struct gathering *gathering, struct tally *tally) {
    uint32_t own = tl_stack_outside_libraries(gathering->capture, tally->stack);
    const struct tl_stack_record *link = tl_capture_stack(gathering->capture, own ? own : tally->stack);
    struct tl_stack_functions *functions = &gathering->result->functions;
    for (size_t depth = 0; link->id && depth < TL_PARTY_DEPTH; depth++) {
        uint32_t function = tl_stack_function_of(functions, link->stack_frame);
        if (own && depth && functions->functions.items[function].is_system) break;
        tally->functions[depth] = function;
        link = tl_capture_stack(gathering->capture, link->caller);
    }
}

static int by_party(const void *left, const void *right) {
    const struct tally *a = left;
    const struct tally *b = right;
    if (a->lock != b->lock) return TL_COMPARE(a->lock, b->lock);
    if (a->role != b->role) return TL_COMPARE(a->role, b->role);
    int order = memcmp(a->functions, b->functions, sizeof a->functions);
    return order ? order : TL_COMPARE(a->thread, b->thread);
}

/* The tallies of one party come together, and within those the tallies of one thread. */
static void add_to_party(tl_lock_parties *parties, const struct tally *tally) {
    if (!parties->count ||
        memcmp(TL_LAST(parties).functions, tally->functions, sizeof tally->functions) != 0) {
        struct tl_lock_party party = {0};
        for (; party.depth < TL_PARTY_DEPTH && tally->functions[party.depth]; party.depth++)
            party.functions[party.depth] = tally->functions[party.depth];
        TL_PUSH(parties, party);
    }
    struct tl_lock_party *party = &TL_LAST(parties);
    if (!party->threads.count || TL_LAST(&party->threads).thread != tally->thread)
        TL_PUSH(&party->threads, (struct tl_party_thread){.thread = tally->thread});
    tl_weight_add(&party->weight, tally->weight);
    tl_weight_add(&TL_LAST(&party->threads).weight, tally->weight);
}

static int by_thread_time(const void *left, const void *right) {
    const struct tl_party_thread *a = left;
    const struct tl_party_thread *b = right;
    int order = TL_COMPARE(b->weight.amount, a->weight.amount);
    return order ? order : TL_COMPARE(a->thread, b->thread);
}

static int by_party_time(const void *left, const void *right) {
    const struct tl_lock_party *a = left;
    const struct tl_lock_party *b = right;
    int order = TL_COMPARE(b->weight.amount, a->weight.amount);
    return order ? order : memcmp(a->functions, b->functions, sizeof a->functions);
}

static int by_lock_time(const void *left, const void *right) {
    const struct tl_lock *a = left;
    const struct tl_lock *b = right;
    if (a->thread != b->thread) return TL_COMPARE(a->thread, b->thread);
    int order = TL_COMPARE(b->weight.amount, a->weight.amount);
    return order ? order : TL_COMPARE(a->worst_start, b->worst_start);
}

static void rank_parties(tl_lock_parties *parties) {
    TL_SORT(parties, by_party_time);
    TL_EACH (party, parties) TL_SORT(&party->threads, by_thread_time);
}

static void finish(struct gathering *gathering) {
    const struct tl_capture *capture = gathering->capture;
    struct tl_contended_locks *result = gathering->result;
    for (uint32_t i = 0; i < gathering->states.count; i++) {
        uint32_t thread = gathering->states.items[i].last_holder;
        if (thread) add_holder(gathering, (struct tally){.lock = i, .thread = thread}, 0, UINT64_MAX);
    }
    TL_EACH (tally, &gathering->tallies) name_functions(gathering, tally);
    TL_SORT(&gathering->tallies, by_party);
    TL_EACH (tally, &gathering->tallies) {
        struct tl_lock *lock = &result->locks.items[tally->lock];
        add_to_party(tally->role == WAITER ? &lock->waiters : &lock->holders, tally);
    }
    TL_EACH (lock, &result->locks) {
        uint32_t call = tl_stack_at_library_call(capture, lock->worst_stack);
        uint32_t frame = tl_capture_stack(capture, call)->stack_frame;
        lock->call = frame ? tl_capture_stack_frame(capture, frame)->function : "";
        rank_parties(&lock->waiters);
        rank_parties(&lock->holders);
    }
    TL_SORT(&result->locks, by_lock_time);
}

struct tl_contended_locks tl_contended_locks_of(const struct tl_capture *capture,
                                                const struct tl_selection *selection, bool by_thread) {
    struct tl_contended_locks contended = {.functions = tl_stack_functions_new(capture)};
    struct tl_selection touched = *selection;
    touched.overlapping = true;
    struct gathering gathering = {.capture = capture,
                                  .selection = &touched,
                                  .by_thread = by_thread,
                                  .result = &contended,
                                  .uses = {.capture = capture}};
    walk_waits_and_wakes(&gathering);
    finish(&gathering);
    TL_EACH (state, &gathering.states) TL_RELEASE(&state->waiting);
    TL_RELEASE(&gathering.states);
    TL_RELEASE(&gathering.tallies);
    tl_intern_release(&gathering.lock_numbers);
    tl_intern_release(&gathering.tally_numbers);
    tl_futex_uses_release(&gathering.uses);
    return contended;
}

static void release_parties(tl_lock_parties *parties) {
    TL_EACH (party, parties) TL_RELEASE(&party->threads);
    TL_RELEASE(parties);
}

void tl_contended_locks_release(struct tl_contended_locks *contended) {
    TL_EACH (lock, &contended->locks) {
        tl_free(lock->name);
        release_parties(&lock->waiters);
        release_parties(&lock->holders);
    }
    TL_RELEASE(&contended->locks);
    tl_stack_functions_release(&contended->functions);
}
