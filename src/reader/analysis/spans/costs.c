#include "reader/analysis/spans/costs.h"

#include "core/base/map.h"
#include "core/capture/event_walk.h"

#include <string.h>

static void add_call(struct tl_site_cost *sum, const struct tl_event *event) {
    uint64_t cost = 0;
    memcpy(&cost, event->value.data.data, sizeof cost);
    sum->calls++;
    if (!(event->value.flags & TL_VALUE_IS_RECURSIVE)) sum->total += cost;
    if (event->value.flags & TL_VALUE_IS_UNFINISHED) {
        sum->unfinished++;
    } else if (cost > sum->max || sum->calls - sum->unfinished == 1) {
        sum->max = cost;
        sum->max_start = event->time;
        sum->max_thread = event->thread;
    }
}

struct tl_cost_stats tl_cost_stats_of(const struct tl_capture *capture,
                                      const struct tl_selection *selection) {
    struct tl_cost_stats stats = {0};
    struct tl_map places = {0}; /* from a meter and a site to 1 more than the index */
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_VALUE));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        const struct tl_value_event *value = &event->value;
        if (!(value->flags & TL_VALUE_IS_COST) || value->id >= TL_SPAN_METERS ||
            value->data.size != sizeof(uint64_t))
            continue;
        tl_site_costs *sites = &stats.meters[value->id];
        uint64_t key = value->id << 32 | value->owner;
        if (!sites->count || !tl_map_get(&places, key)) {
            TL_PUSH(sites, (struct tl_site_cost){.site = value->owner});
            tl_map_set(&places, key, sites->count);
        }
        add_call(&sites->items[tl_map_get(&places, key) - 1], event);
        stats.any = true;
    }
    tl_event_walk_free(walk);
    tl_map_release(&places);
    return stats;
}

void tl_cost_stats_release(struct tl_cost_stats *stats) {
    for (size_t i = 0; i < TL_SPAN_METERS; i++) TL_RELEASE(&stats->meters[i]);
}
