#include "reader/analysis/stacks/cpu_time.h"

#include "core/capture/event_walk.h"

enum { USUAL_PERIOD_NS = 1000000 };

static void forget_periods(struct tl_stack_weights *weights) {
    TL_EACH (weighed, &weights->stacks) weighed->weight.amount = weighed->weight.count;
    weights->sum.amount = weights->sum.count;
}

struct tl_samples tl_samples_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_samples samples = {.timed = true};
    uint64_t unsampled_ns = 0;
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (!event->sample.stack && event->sample.period) {
            unsampled_ns += event->sample.period;
            continue;
        }
        samples.timed &= event->sample.period != 0;
        tl_weigh_stack(&samples.weights, event->sample.stack, (struct tl_weight){1, event->sample.period});
    }
    tl_event_walk_free(walk);

    struct tl_weight sum = samples.weights.sum;
    samples.count = sum.count;
    uint64_t period = sum.count && sum.amount >= sum.count ? sum.amount / sum.count : USUAL_PERIOD_NS;
    if (unsampled_ns)
        tl_weigh_stack(&samples.weights, TL_STACK_UNSAMPLED,
                       (struct tl_weight){(unsampled_ns + period / 2) / period, unsampled_ns});
    if (!samples.timed) forget_periods(&samples.weights);
    return samples;
}

uint64_t tl_off_cpu_ns(const struct tl_capture *capture, const struct tl_selection *selection,
                       const struct tl_event *stay) {
    uint64_t start = stay->time;
    uint64_t ticks = stay->duration;
    tl_clip_interval(selection, &start, &ticks);
    return tl_capture_ns(capture, ticks);
}
