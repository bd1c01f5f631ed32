/* Finds where each thread waits for work: the outermost of the places at which it often waits, and any place
 * where it waited for most of its life. docs/report.md gives the rules. Times are ticks. */
#ifndef TL_READER_ANALYSIS_WAITS_IDLE_H
#define TL_READER_ANALYSIS_WAITS_IDLE_H

#include "core/capture/selection.h"
#include "reader/analysis/waits/manner.h"

/* Samples show how long a thread lived. */
#define TL_IDLENESS_EVENTS (TL_EVENT_BIT(TL_EVENT_SWITCH) | TL_EVENT_BIT(TL_EVENT_SAMPLE))

/* One thread's waits with one stack, of those that may be idle. */
struct tl_wait_site {
    uint32_t thread, stack;
    uint64_t count, time, first, last;
    bool is_idle; /* set by tl_idleness_decide */
};

/* The first and the last sign of a thread. */
struct tl_thread_life {
    uint64_t first, last;
};

struct tl_idleness {
    const struct tl_capture *capture;
    TL_ARRAY(struct tl_wait_site) sites;
    TL_ARRAY(struct tl_thread_life) lives;
    struct tl_map site_indexes, life_indexes, stack_verdicts;
    struct tl_futex_uses uses;
};

struct tl_idleness tl_idleness_new(const struct tl_capture *capture);
void tl_idleness_release(struct tl_idleness *idleness);

/* The selection whose events should be noted in order to judge `selection`. It is wider, since a stall fills
 * most of a range that was chosen to show it. */
struct tl_selection tl_idleness_selection(const struct tl_capture *capture,
                                          const struct tl_selection *selection);
/* Takes each of TL_IDLENESS_EVENTS as tl_off_cpu_walk_next gives it. Returns one more than the index of its
 * site, or 0 if it cannot be idle. */
size_t tl_idleness_note(struct tl_idleness *idleness, const struct tl_event *event,
                        const struct tl_event *wait);
void tl_idleness_decide(struct tl_idleness *idleness);

#endif
