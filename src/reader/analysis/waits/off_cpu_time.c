#include "reader/analysis/waits/off_cpu_time.h"

#include "reader/analysis/stacks/cpu_time.h"
#include "reader/analysis/waits/idle.h"
#include "reader/analysis/waits/off_cpu_walk.h"

static void add_stay(struct tl_off_cpu *off, const struct tl_switch_event *stay, struct tl_weight weight) {
    if (stay->reason == TL_SWITCH_BLOCKED)
        tl_weigh_stack(&off->blocked, stay->stack, weight);
    else
        tl_weight_add(stay->reason == TL_SWITCH_PREEMPTED ? &off->preempted : &off->unknown, weight);
}

struct tl_off_cpu *tl_off_cpu_of_thread(const struct tl_off_cpu_threads *threads, uint32_t thread) {
    uint64_t number = tl_map_get(&threads->numbers, thread);
    return number ? &threads->each.items[number - 1] : NULL;
}

static struct tl_off_cpu *find_or_add(struct tl_off_cpu_threads *threads, uint32_t thread) {
    if (!tl_map_get(&threads->numbers, thread)) {
        TL_EXTEND(&threads->each, threads->each.count + 1);
        tl_map_set(&threads->numbers, thread, threads->each.count);
    }
    return &threads->each.items[tl_map_get(&threads->numbers, thread) - 1];
}

struct tl_off_cpu tl_off_cpu_by_thread(const struct tl_capture *capture, const struct tl_selection *selection,
                                       struct tl_off_cpu_threads *threads) {
    struct tl_off_cpu off = {0};
    struct tl_selection touched = *selection, wider = tl_idleness_selection(capture, selection);
    touched.overlapping = true;
    struct tl_idleness idleness = tl_idleness_new(capture);
    TL_ARRAY(struct tl_weight) in_range = {0}; /* by what tl_idleness_note returns */
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(capture, &wider, TL_IDLENESS_EVENTS);
    for (const struct tl_event *event, *wait; (event = tl_off_cpu_walk_next(walk, &wait));) {
        size_t site = tl_idleness_note(&idleness, event, wait);
        if (event->kind != TL_EVENT_SWITCH || !tl_selects_interval(&touched, event->time, event->duration))
            continue;
        struct tl_weight weight = {1, tl_off_cpu_ns(capture, selection, event)};
        add_stay(&off, &event->off_cpu, weight);
        if (threads) add_stay(find_or_add(threads, event->thread), &event->off_cpu, weight);
        if (site >= in_range.count) TL_EXTEND(&in_range, site + 1);
        tl_weight_add(&in_range.items[site], weight);
    }
    tl_off_cpu_walk_free(walk);

    tl_idleness_decide(&idleness);
    for (size_t number = 1; number < in_range.count; number++) {
        const struct tl_wait_site *site = &idleness.sites.items[number - 1];
        struct tl_weight weight = in_range.items[number];
        if (!site->is_idle || !weight.count) continue;
        tl_weigh_stack(&off.idle, site->stack, weight);
        if (threads) tl_weigh_stack(&find_or_add(threads, site->thread)->idle, site->stack, weight);
    }
    TL_RELEASE(&in_range);
    tl_idleness_release(&idleness);
    return off;
}

struct tl_off_cpu tl_off_cpu_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    return tl_off_cpu_by_thread(capture, selection, NULL);
}

void tl_off_cpu_threads_release(struct tl_off_cpu_threads *threads) {
    TL_EACH (off, &threads->each) tl_off_cpu_release(off);
    TL_RELEASE(&threads->each);
    tl_map_release(&threads->numbers);
}

void tl_off_cpu_release(struct tl_off_cpu *off) {
    tl_stack_weights_release(&off->blocked);
    tl_stack_weights_release(&off->idle);
}
