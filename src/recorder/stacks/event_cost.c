#include "recorder/stacks/event_cost.h"

#include "code/symbols/functions.h"
#include "core/base/clock.h"
#include "core/base/compiler.h"
#include "recorder/stacks/address_space.h"

#include <string.h>

enum {
    GUESS_WEIGHT_IN_SAMPLES = 8,
    REMEMBERED_SAMPLES = 128,
    FEWEST_FOLLOWED_SAMPLES = 3,
    REMEMBERED_SAMPLES_OF_ALL = 256,
    HOOKS_TO_FILL_CACHES = 2000,
    MOST_UNSAMPLED = 1024,
    /* Stack frames in the agent: a routine, and below it the keeping of arguments. The deeper ones are
     * hooking new libraries. */
    ROUTINE_DEPTH = 1,
    ARGUMENTS_DEPTH = 4,
};

/* Bounds and guesses for an event's cost, in reads of the clock. Samples also find time that switching hooks
 * off cannot save, hence the upper limit. */
static const double LEAST = 1, WARM_GUESS = 1.6, COLD_GUESS = 3, MOST = 12;
/* The program's own code misses the cache more, and overlaps less, after a hook. No sample shows that. */
static const double UNSEEN_FACTOR = 1.25;
/* Likewise for a followed function's exit, whose stub is also about as dear as its routine. */
static const double UNSEEN_FOLLOWED_FACTOR = 2;

static bool is_in_followed_exit(const struct tl_address_space *space, uint64_t address) {
    const struct tl_code_range *range = tl_address_space_find(space, address);
    struct tl_module *agent =
        range && range->file && range->file->is_agent ? tl_mapped_file_load(range->file) : NULL;
    const struct tl_function *function =
        agent ? tl_function_at(agent, tl_code_range_address(range, address)) : NULL;
    return function && function->symbol_count && strstr(function->symbols[0], "_if_pending");
}

/* The wraps of --heap and --io have no stub in their stacks. */
static bool is_in_hook(const struct tl_address_space *space, const uint64_t *addresses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const struct tl_code_range *range = tl_address_space_find(space, addresses[i]);
        if (!range || !range->file || !range->file->is_agent) return range && range->stubs;
    }
    return false;
}

void tl_event_cost_take_sample(struct tl_event_cost *cost, const struct tl_address_space *space,
                               const uint64_t *addresses, size_t count, uint64_t ns, uint64_t period_ns) {
    if (!cost || !period_ns) return;
    size_t depth = cost->has_meters ? ROUTINE_DEPTH : ARGUMENTS_DEPTH;
    if (++cost->recent_samples > REMEMBERED_SAMPLES_OF_ALL) {
        cost->recent_followed = cost->recent_followed / 2;
        cost->recent_samples = cost->recent_samples / 2;
    }
    if (count && is_in_followed_exit(space, addresses[0]))
        cost->recent_followed++;
    else if (is_in_hook(space, addresses, TL_MIN(count, depth + 1)))
        cost->hooks_ns += period_ns;
    cost->period_ns = period_ns;
    cost->sampled_until_ns = ns;
}

/* Moves the events that the samples have caught up with. */
static void catch_up(struct tl_event_cost *cost) {
    uint64_t until_ns = cost->sampled_until_ns, hooks_ns = cost->hooks_ns;
    struct tl_counted_events *items = cost->unsampled.items;
    size_t done = 0;
    for (; done < cost->unsampled.count && items[done].ns <= until_ns; done++)
        cost->recent_events += (double)items[done].events;
    if (!done) return;
    cost->unsampled.count -= done;
    memmove(items, items + done, cost->unsampled.count * sizeof *items);
    cost->recent_ns += (double)(hooks_ns - cost->taken_hooks_ns);
    cost->taken_hooks_ns = hooks_ns;
}

double tl_event_cost_update(struct tl_event_cost *cost, uint64_t events, size_t hooks) {
    if (cost->unsampled.count == MOST_UNSAMPLED)
        events += cost->unsampled.items[--cost->unsampled.count].events;
    TL_PUSH(&cost->unsampled, (struct tl_counted_events){tl_monotonic_ns(), events});
    catch_up(cost);

    double coldness = TL_MIN((double)hooks / HOOKS_TO_FILL_CACHES, 1.0);
    double guess = (WARM_GUESS + (COLD_GUESS - WARM_GUESS) * coldness) * cost->clock_read_ns;
    double period_ns = (double)cost->period_ns;
    if (!period_ns) return guess;
    if (TL_MAX(cost->recent_ns, cost->recent_events * cost->clock_read_ns) > REMEMBERED_SAMPLES * period_ns) {
        cost->recent_ns /= 2;
        cost->recent_events /= 2;
    }
    double weight_ns = GUESS_WEIGHT_IN_SAMPLES * period_ns;
    double ns = (UNSEEN_FACTOR * cost->recent_ns + weight_ns) / (cost->recent_events + weight_ns / guess);
    return TL_MAX(TL_MIN(ns, MOST * cost->clock_read_ns), LEAST * cost->clock_read_ns);
}

double tl_event_cost_followed_share(const struct tl_event_cost *cost) {
    uint32_t followed = cost->recent_followed, all = cost->recent_samples;
    return followed < FEWEST_FOLLOWED_SAMPLES ? 0 : UNSEEN_FOLLOWED_FACTOR * followed / TL_MAX(all, followed);
}

void tl_event_cost_release(struct tl_event_cost *cost) {
    TL_RELEASE(&cost->unsampled);
}
