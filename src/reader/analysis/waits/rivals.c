/* The intervals are cut into delays, each a wait for one CPU. Kinds of evidence then claim parts of the
 * delays in turn, the most certain first, and each gets only what the earlier ones have left. */
#include "reader/analysis/waits/rivals.h"

#include "core/base/compiler.h"
#include "core/base/intern.h"
#include "core/base/text.h"
#include "reader/analysis/waits/occupancy.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DELAYS = 1 << 20,
    MOST_STEPS = 1 << 24, /* over events that overlap, which only a damaged capture has so many of */
};

struct delay {
    uint64_t start, end;
    uint64_t resumed;   /* when the thread ran again, which may be after the end of the interval */
    uint64_t claimed;   /* by rivals whose times within it are not known */
    uint32_t cpu;       /* on which it ran next, or 0 */
    uint32_t other_cpu; /* another one, from which it was preempted; or 0 */
};

/* In order and disjoint. */
typedef TL_ARRAY(struct delay) delays;

struct search {
    const struct tl_capture *capture;
    uint32_t thread;
    uint64_t resolution;
    delays delays;
    struct tl_occupancy occupancy;
    struct tl_map throttled; /* the processes that share the thread's quota; 0 stands for all the program's */
    size_t steps;
    tl_rivals rivals;
    struct tl_intern identities; /* the number of each is one more than the index of its rival */
};

static uint64_t overlap(uint64_t start, uint64_t end, uint64_t other_start, uint64_t other_end) {
    return tl_time_before(TL_MIN(end, other_end), TL_MAX(start, other_start));
}

/* `id` is the thread or the pid. `name` may be NULL. */
static void credit(struct search *search, enum tl_rival_kind kind, uint32_t id, const char *name,
                   struct tl_interval time) {
    if (time.start >= time.end) return;
    size_t place =
        tl_intern(&search->identities, (struct tl_key){{kind, id}, {tl_key_text(name ? name : "")}});
    if (place > search->rivals.count)
        TL_PUSH(&search->rivals, (struct tl_rival){.kind = kind,
                                                   .thread = kind == TL_RIVAL_THREAD ? id : 0,
                                                   .pid = kind == TL_RIVAL_PROCESS ? id : 0,
                                                   .name = name ? tl_strdup(name) : NULL});
    struct tl_rival *rival = &search->rivals.items[place - 1];
    rival->time += time.end - time.start;
    if (kind == TL_RIVAL_THREAD) TL_PUSH(&rival->runs, time);
}

/* The thread is sure to have been allowed on the CPU on which it ran next. A woken thread may never have
 * waited for the one that it left. `event` is one of its switches, or NULL. */
static void add_delay(struct search *search, struct tl_interval time, const struct tl_event *event) {
    if (time.start >= time.end || search->delays.count >= MOST_DELAYS) return;
    struct delay delay = {.start = time.start, .end = time.end, .resumed = time.end};
    if (event) {
        const struct tl_switch_event *off_cpu = &event->off_cpu;
        uint32_t preempted_cpu = off_cpu->reason == TL_SWITCH_PREEMPTED ? off_cpu->left_cpu : 0;
        delay.cpu = off_cpu->resumed_cpu ? off_cpu->resumed_cpu : preempted_cpu;
        delay.other_cpu = preempted_cpu == delay.cpu ? 0 : preempted_cpu;
        if (!search->resolution) delay.resumed = TL_MAX(time.end, tl_event_end(event));
    }
    TL_PUSH(&search->delays, delay);
}

/* Cuts the intervals at the ends of the thread's switches. Time between two switches goes with the later one
 * only if switches are estimates; otherwise the thread ran, or nothing is known of it. */
static void find_delays(struct search *search, const tl_intervals *intervals) {
    struct tl_selection selection =
        tl_select_around(intervals, tl_time_after(search->resolution, search->resolution));
    selection.threads = &search->thread;
    selection.thread_count = 1;
    selection.omits_threadless = true;
    struct tl_event_walk *walk =
        tl_event_walk_new(search->capture, &selection, TL_EVENT_BIT(TL_EVENT_SWITCH));
    const struct tl_event *event = tl_event_walk_next(walk);
    struct tl_event earlier = {0};
    TL_EACH (interval, intervals) {
        for (uint64_t at = interval->start; at < interval->end;) {
            for (; event && tl_event_end(event) <= at; event = tl_event_walk_next(walk)) earlier = *event;
            bool is_within = event && event->time <= at;
            uint64_t change = !event ? UINT64_MAX : is_within ? tl_event_end(event) : event->time;
            struct tl_interval time = {at, TL_MIN(interval->end, change)};
            if (is_within && strcmp(event->off_cpu.next_name, TL_HOST_NAME) == 0)
                credit(search, TL_RIVAL_HOST, 0, NULL, time);
            else if (is_within)
                add_delay(search, time, event);
            else if (search->resolution || !tl_capture_thread(search->capture, search->thread)->followed_from)
                add_delay(search, time, event ? event : &earlier);
            at = time.end;
        }
    }
    tl_event_walk_free(walk);
}

static void keep_part(delays *rest, struct delay delay, uint64_t start, uint64_t end) {
    delay.start = start;
    delay.end = end;
    if (start < end) TL_PUSH(rest, delay);
}

static bool is_throttled(const struct search *search, uint32_t thread) {
    return thread && (tl_map_get(&search->throttled, 0) ||
                      tl_map_get(&search->throttled, tl_capture_thread(search->capture, thread)->process));
}

static void claim_by_runs(struct search *search, const tl_cpu_runs *runs, bool only_throttled) {
    delays rest = {0};
    TL_EACH (delay, &search->delays) {
        uint64_t at = delay->start;
        for (size_t i = tl_cpu_runs_find(runs, delay->cpu, at); i < runs->count; i++) {
            const struct tl_cpu_run *run = &runs->items[i];
            if (run->cpu != delay->cpu || run->start >= delay->end) break;
            if (run->thread == search->thread || (only_throttled && !is_throttled(search, run->thread)))
                continue;
            struct tl_interval time = {TL_MAX(at, run->start), TL_MIN(delay->end, run->end)};
            keep_part(&rest, *delay, at, time.start);
            credit(search, run->thread ? TL_RIVAL_THREAD : TL_RIVAL_HOST, run->thread, NULL, time);
            at = time.end;
        }
        keep_part(&rest, *delay, at, delay->end);
    }
    TL_RELEASE(&search->delays);
    search->delays = rest;
}

/* Visits the delays that overlap an event. */
#define EACH_DELAY_IN(delay, search, event)                                                                  \
    for (struct delay *delay = first_delay_in(search, event); is_in(search, delay, event); delay++)

static struct delay *first_delay_in(const struct search *search, const struct tl_event *event) {
    const delays *all = &search->delays;
    return all->count ? all->items + TL_FIRST_WHERE(i, all->count, all->items[i].end > event->time) : NULL;
}

static bool is_in(struct search *search, const struct delay *delay, const struct tl_event *event) {
    return delay && delay <= &TL_LAST(&search->delays) && delay->start < tl_event_end(event) &&
           search->steps++ < MOST_STEPS;
}

/* A throttled thread stays off the CPU until the throttling ends, which is within the event's slack. Of the
 * switches that last until then, the longest is the quota's. So are others nearly as long, since short
 * periods put several throttlings into one event. Each part has the event's index in place of a thread. */
static void find_throttled_parts(struct search *search, uint32_t index, tl_cpu_runs *parts) {
    const struct tl_event *quota = &search->occupancy.quotas.items[index];
    uint64_t end = tl_event_end(quota), longest = 0, resumed = 0;
    uint64_t length_limit =
        quota->time ? tl_time_before(quota->duration, quota->contention.slack) : UINT64_MAX;
    uint64_t earliest = tl_time_before(end, tl_time_after(quota->contention.slack, search->resolution));
    EACH_DELAY_IN (delay, search, quota) {
        uint64_t length = overlap(delay->start, delay->end, quota->time, end);
        if (delay->resumed < earliest || length <= longest) continue;
        longest = length;
        resumed = delay->resumed;
    }
    EACH_DELAY_IN (delay, search, quota) {
        bool is_long = overlap(delay->start, delay->end, quota->time, end) > longest / 2;
        if (delay->resumed < earliest || (!is_long && delay->resumed != resumed) ||
            parts->count >= MOST_DELAYS)
            continue;
        uint64_t renewed = TL_MIN(delay->resumed, end);
        uint64_t used_up = tl_time_before(renewed, length_limit);
        TL_PUSH(parts, (struct tl_cpu_run){.start = TL_MAX(used_up, delay->start),
                                           .end = TL_MIN(renewed, delay->end),
                                           .thread = index});
    }
}

static bool applies_to(const struct tl_event *quota, uint32_t process) {
    return !quota->process || quota->process == process;
}

static void claim_by_quotas(struct search *search) {
    uint32_t process = tl_capture_thread(search->capture, search->thread)->process;
    TL_EACH (quota, &search->occupancy.quotas) tl_map_set(&search->throttled, quota->process, 1);
    if (!is_throttled(search, search->thread)) return;
    /* While a thread under the same quota has the CPU, the quota is not used up there. */
    claim_by_runs(search, &search->occupancy.exact, true);
    tl_cpu_runs parts = {0};
    for (uint32_t i = 0; i < search->occupancy.quotas.count; i++)
        if (applies_to(&search->occupancy.quotas.items[i], process)) find_throttled_parts(search, i, &parts);
    tl_cpu_runs_settle(&parts);
    delays rest = {0};
    size_t next = 0;
    TL_EACH (delay, &search->delays) {
        uint64_t at = delay->start;
        for (; next < parts.count && parts.items[next].end <= delay->end; next++) {
            const struct tl_cpu_run *part = &parts.items[next];
            keep_part(&rest, *delay, at, part->start);
            credit(search, TL_RIVAL_QUOTA, 0, search->occupancy.quotas.items[part->thread].contention.name,
                   (struct tl_interval){part->start, part->end});
            at = part->end;
        }
        keep_part(&rest, *delay, at, delay->end);
    }
    TL_RELEASE(&parts);
    TL_RELEASE(&search->delays);
    search->delays = rest;
}

static uint64_t time_used(const struct tl_event *share) {
    return (uint64_t)((__uint128_t)share->duration *
                      TL_MIN(share->contention.share, (uint32_t)TL_WHOLE_SHARE) / TL_WHOLE_SHARE);
}

/* The part of an event for which none of `runs` had its CPU. */
static uint64_t time_left(struct search *search, const tl_cpu_runs *runs, const struct tl_event *share) {
    uint64_t end = tl_event_end(share), left = end - share->time;
    for (size_t i = tl_cpu_runs_find(runs, share->contention.cpu, share->time); i < runs->count; i++) {
        const struct tl_cpu_run *run = &runs->items[i];
        if (run->cpu != share->contention.cpu || run->start >= end || search->steps++ >= MOST_STEPS) break;
        left -= overlap(run->start, run->end, share->time, end);
    }
    return left;
}

/* A poll tells how long a rival ran, but not when. Its time is spread evenly over the part of the poll in
 * which it could have run, so one that ran briefly on an idle CPU gets little of a delay. */
static void claim_by_shares(struct search *search) {
    tl_cpu_runs own = {0};
    TL_EACH (share, &search->occupancy.shares)
        if (share->thread == search->thread)
            TL_PUSH(&own, (struct tl_cpu_run){share->time, tl_time_after(share->time, time_used(share)),
                                              share->contention.cpu, share->thread});
    tl_cpu_runs_settle(&own);
    TL_EACH (share, &search->occupancy.shares) {
        const struct tl_contention_event *rival = &share->contention;
        uint64_t used = time_used(share);
        if (share->thread == search->thread || !used) continue;
        uint64_t room = time_left(search, search->resolution ? &own : &search->occupancy.exact, share);
        room = TL_MAX(room, used);
        EACH_DELAY_IN (delay, search, share) {
            if (delay->cpu != rival->cpu) continue;
            uint64_t both = overlap(delay->start, delay->end, share->time, tl_event_end(share));
            uint64_t length = (uint64_t)((__uint128_t)both * used / room);
            length = TL_MIN(length, delay->end - delay->start - delay->claimed);
            delay->claimed += length;
            uint64_t start = TL_MAX(delay->start, share->time);
            struct tl_interval time = {start, start + length};
            if (rival->kind == TL_CONTENTION_THREAD)
                credit(search, TL_RIVAL_THREAD, share->thread, NULL, time);
            else
                credit(search, TL_RIVAL_PROCESS, rival->pid, rival->name, time);
        }
    }
    TL_RELEASE(&own);
}

static void claim_by_occupants(struct search *search) {
    claim_by_runs(search, &search->occupancy.exact, false);
    claim_by_runs(search, &search->occupancy.sampled, false);
    claim_by_shares(search);
}

/* While the CPU on which a preempted thread ran next was idle, the thread still stood in the queue of the one
 * that it had left. */
static void turn_to_other_cpus(struct search *search) {
    size_t kept = 0;
    TL_EACH (delay, &search->delays)
        if (delay->other_cpu && delay->claimed < (delay->end - delay->start) / 2)
            search->delays.items[kept++] = (struct delay){
                .start = delay->start + delay->claimed, .end = delay->end, .cpu = delay->other_cpu};
    search->delays.count = kept;
}

static int by_start(const void *left, const void *right) {
    return TL_COMPARE(((const struct tl_interval *)left)->start, ((const struct tl_interval *)right)->start);
}

static void join_runs(tl_intervals *runs) {
    TL_SORT(runs, by_start);
    size_t kept = 0;
    TL_EACH (run, runs) {
        if (kept && run->start <= runs->items[kept - 1].end)
            runs->items[kept - 1].end = TL_MAX(runs->items[kept - 1].end, run->end);
        else
            runs->items[kept++] = *run;
    }
    runs->count = kept;
}

static int by_falling_time(const void *left, const void *right) {
    const struct tl_rival *a = left, *b = right;
    if (a->time != b->time) return TL_COMPARE(b->time, a->time);
    if (a->kind != b->kind) return TL_COMPARE(a->kind, b->kind);
    return a->thread != b->thread ? TL_COMPARE(a->thread, b->thread) : TL_COMPARE(a->pid, b->pid);
}

tl_rivals tl_rivals_of(const struct tl_capture *capture, uint32_t thread, const tl_intervals *intervals) {
    if (!intervals->count) return (tl_rivals){0};
    struct search search = {
        .capture = capture, .thread = thread, .resolution = tl_switch_resolution(capture)};
    find_delays(&search, intervals);
    struct tl_map cpus = {0};
    TL_EACH (delay, &search.delays) {
        if (delay->cpu) tl_map_set(&cpus, delay->cpu, 1);
        if (delay->other_cpu) tl_map_set(&cpus, delay->other_cpu, 1);
    }
    if (search.delays.count) search.occupancy = tl_occupancy_of(capture, intervals, &cpus);
    claim_by_quotas(&search);
    claim_by_occupants(&search);
    turn_to_other_cpus(&search);
    if (search.delays.count) claim_by_occupants(&search);

    TL_EACH (rival, &search.rivals) join_runs(&rival->runs);
    TL_SORT(&search.rivals, by_falling_time);
    tl_map_release(&cpus);
    tl_map_release(&search.throttled);
    tl_intern_release(&search.identities);
    tl_occupancy_release(&search.occupancy);
    TL_RELEASE(&search.delays);
    return search.rivals;
}

void tl_rivals_release(tl_rivals *rivals) {
    TL_EACH (rival, rivals) {
        tl_free(rival->name);
        TL_RELEASE(&rival->runs);
    }
    TL_RELEASE(rivals);
}
