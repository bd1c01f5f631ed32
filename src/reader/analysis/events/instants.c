#include "reader/analysis/events/instants.h"

#include "core/base/intern.h"
#include "core/capture/event_walk.h"

#include <string.h>

struct tl_instant_stats tl_instant_stats_of(const struct tl_capture *capture,
                                            const struct tl_selection *selection) {
    struct tl_instant_stats stats = {0};
    struct tl_intern places = {0}; /* from a name to 1 more than its index */
    struct tl_event_walk *walk = tl_event_walk_new(capture, selection, TL_EVENT_BIT(TL_EVENT_INSTANT));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        const char *name = tl_capture_site(capture, event->note.site)->name;
        struct tl_key key = tl_text_key(name);
        if (!stats.instants.count || !tl_intern_get(&places, key)) {
            TL_PUSH(&stats.instants, (struct tl_instant_summary){event->note.site, .first = event->time});
            tl_intern_set(&places, key, stats.instants.count);
        }
        struct tl_instant_summary *summary = &stats.instants.items[tl_intern_get(&places, key) - 1];
        summary->count++;
        summary->last = event->time;
    }
    tl_event_walk_free(walk);
    tl_intern_release(&places);
    return stats;
}
