#include "recorder/hooks/budget.h"

#include "core/base/array.h"
#include "core/base/compiler.h"
#include "core/ring/followed_site.h"
#include "core/ring/reader.h"
#include "recorder/ingest/metadata.h"
#include "recorder/system/running_share.h"

#include <stdlib.h>

enum {
    LEAST_EVENTS = 2048,   /* needed before the cost is judged */
    LONGEST_GAP = 2000000, /* in ticks; the rest of a gap between two events is taken for time off the CPU */
    MOST_CREDIT_NS = 2000000, /* also what a recording starts with */
};

/* The share of the budget that hooks may use after some are switched off. The rest pays off the debt. */
static const double AIM = 0.6;

struct tally {
    uint32_t site;
    uint64_t events;
};

struct tl_budget {
    const struct tl_arena_view *view;
    double share, credit_ns;
    struct tl_event_cost event_cost;
    struct tl_running_share running;
    enum tl_clock clock;
    struct tl_clock_point start;
    /* Since the last judgement, over all threads. */
    uint64_t events, ticks;
    uint64_t late_events; /* of hooks that have been given up, which are not among `events` */
    TL_ARRAY(struct tally) tallies;
    TL_ARRAY(uint32_t) places; /* by site: one more than its index in `tallies`; or OFF */
    uint32_t off_count;
    bool has_given_up_followed;
};

#define OFF UINT32_MAX

struct tl_budget *tl_budget_new(const struct tl_arena_view *view, enum tl_clock clock, double percent) {
    struct tl_budget *budget = TL_NEW(struct tl_budget);
    *budget = (struct tl_budget){.view = view,
                                 .share = percent / (100 + percent),
                                 .event_cost = {.clock_read_ns = (double)tl_event_cost_ps(clock) / 1000,
                                                .has_meters = view->arena->meters},
                                 .credit_ns = MOST_CREDIT_NS,
                                 .clock = clock,
                                 .start = tl_clock_calibrate(clock)};
    return budget;
}

void tl_budget_free(struct tl_budget *budget) {
    if (!budget) return;
    TL_RELEASE(&budget->tallies);
    TL_RELEASE(&budget->places);
    tl_event_cost_release(&budget->event_cost);
    tl_running_share_release(&budget->running);
    tl_free(budget);
}

struct tl_event_cost *tl_budget_event_cost(struct tl_budget *budget) {
    return budget ? &budget->event_cost : NULL;
}

void tl_budget_count(struct tl_budget *budget, const struct tl_slot *slots, size_t count, uint32_t tid) {
    struct tl_running_thread *thread = tl_running_thread(&budget->running, tid);
    uint64_t last = thread->last_time, ticks = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time =
            tl_slot_kind(slots[i]) == TL_SLOT_TAIL ? last : tl_slot_time(slots[i], budget->start.ticks);
        if (last) ticks += TL_MIN(time - last, LONGEST_GAP);
        last = time;
        uint32_t site = tl_slot_site(slots[i]);
        if (!site || site >= TL_FIRST_GUEST_SITE) continue;
        if (TL_UNLIKELY(site >= budget->places.count)) TL_EXTEND(&budget->places, (size_t)site + 1);
        uint32_t *place = &budget->places.items[site];
        budget->late_events += *place == OFF;
        if (*place == OFF) continue;
        if (!*place) {
            TL_PUSH(&budget->tallies, (struct tally){site, 0});
            *place = (uint32_t)budget->tallies.count;
        }
        budget->tallies.items[*place - 1].events++;
        budget->events++;
    }
    thread->last_time = last;
    thread->ticks += ticks;
    budget->ticks += ticks;
}

static int by_falling_events(const void *left, const void *right) {
    return TL_COMPARE(((const struct tally *)right)->events, ((const struct tally *)left)->events);
}

static void give_up(struct tl_budget *budget, uint32_t site) {
    uint32_t *sites_off = tl_arena_need(budget->view, TL_PIECE_SITES_OFF);
    sites_off[budget->off_count++] = site;
    /* Pairs with the load in tl_budget_poll. */
    atomic_store(&budget->view->arena->sites_off_count, budget->off_count);
}

/* Switches off the exits of followed functions if they cost too much, and returns the share of the time that
 * they go on taking. Kept values and meters need the ends of tail calls, so with those the exits stay. */
static double judge_followed(struct tl_budget *budget) {
    if (budget->has_given_up_followed) return 0;
    double share = tl_event_cost_followed_share(&budget->event_cost);
    const struct tl_arena *arena = budget->view->arena;
    if (share <= budget->share / 2 || arena->has_arguments || arena->meters ||
        budget->off_count == TL_MAX_SITES_OFF)
        return TL_MIN(share, budget->share / 2);
    budget->has_given_up_followed = true;
    give_up(budget, TL_FOLLOWED_SITE);
    return 0;
}

/* Switches off the busiest hooks until at most `allowed` of the events are left. */
static void give_up_busiest(struct tl_budget *budget, double allowed,
                            void (*switched_off)(void *context, uint32_t site), void *context) {
    TL_SORT(&budget->tallies, by_falling_events);
    const struct tl_argument_table *arguments = tl_arena_find(budget->view, TL_PIECE_ARGUMENTS);
    uint64_t left = budget->events;
    TL_EACH (tally, &budget->tallies) {
        if ((double)left <= allowed || budget->off_count == TL_MAX_SITES_OFF) break;
        left -= tally->events;
        if (arguments && tl_next_argument(arguments, tally->site, NULL)) continue;
        budget->places.items[tally->site] = OFF;
        give_up(budget, tally->site);
        switched_off(context, tally->site);
    }
}

void tl_budget_enforce(struct tl_budget *budget, void (*switched_off)(void *context, uint32_t site),
                       void *context) {
    double share = budget->share - judge_followed(budget);
    if (budget->events < LEAST_EVENTS) return;
    double ns_in_tick = (double)(tl_monotonic_ns() - budget->start.monotonic_ns) /
                        (double)(tl_clock_read(budget->clock) - budget->start.ticks);
    double elapsed =
        (double)budget->ticks * ns_in_tick * tl_running_share_update(&budget->running, ns_in_tick);
    double event_ns = tl_event_cost_update(&budget->event_cost, budget->events + budget->late_events,
                                           budget->tallies.count);
    double cost = TL_MIN((double)budget->events * event_ns, (double)budget->ticks * ns_in_tick);
    budget->credit_ns += elapsed * share - cost;
    budget->credit_ns = TL_MAX(TL_MIN(budget->credit_ns, MOST_CREDIT_NS), -MOST_CREDIT_NS);
    TL_EACH (tally, &budget->tallies) budget->places.items[tally->site] = 0;
    double own_time = TL_MAX(elapsed - cost, elapsed / 10);
    double affordable = own_time * share * AIM;
    if (budget->credit_ns < 0 && cost > elapsed * share)
        give_up_busiest(budget, (double)budget->events * affordable / cost, switched_off, context);
    budget->tallies.count = 0;
    budget->events = budget->late_events = budget->ticks = 0;
}
