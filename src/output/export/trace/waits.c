/* Time off the CPU as slices, and wakes as flows. */
#include "core/base/histogram.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/export/trace/job.h"
#include "reader/analysis/waits/manner.h"
#include "reader/analysis/waits/off_cpu_walk.h"

/* Viewers draw each flow, and slow down with many more. */
enum { MOST_FLOWS = 100000 };

struct waiting {
    struct tl_trace_job *job;
    struct tl_futex_uses uses;
    struct tl_map callers; /* from a stack to the program's innermost stack frame on it, plus 1 */
};

static const char *caller_of(struct waiting *waiting, uint32_t stack) {
    const struct tl_capture *capture = waiting->job->capture;
    uint64_t known = tl_map_get(&waiting->callers, stack);
    if (!known) {
        known =
            (uint64_t)tl_capture_stack(capture, tl_stack_outside_libraries(capture, stack))->stack_frame + 1;
        tl_map_set(&waiting->callers, stack, known);
    }
    return known > 1 ? tl_capture_stack_frame(capture, (uint32_t)(known - 1))->function : "";
}

static const char *manner_of(struct waiting *waiting, enum tl_wait_kind kind, uint32_t stack) {
    return tl_manner_name(kind, kind == TL_WAIT_FUTEX ? tl_known_futex_use(&waiting->uses, stack)
                                                      : TL_FUTEX_UNKNOWN);
}

static void describe_wait(struct waiting *waiting, const struct tl_wait_event *wait,
                          struct tl_appearance *appearance) {
    static const char *const outcomes[TL_WAIT_OUTCOMES] = {[TL_WAIT_TIMED_OUT] = "timed out",
                                                           [TL_WAIT_INTERRUPTED] = "interrupted",
                                                           [TL_WAIT_UNFINISHED] = "unfinished"};
    tl_appearance_text(appearance, "for", manner_of(waiting, wait->kind, wait->stack));
    tl_appearance_text(appearance, "on", wait->name);
    if (wait->kind == TL_WAIT_FUTEX && !(wait->flags & TL_WAIT_SHARED) && wait->key)
        appearance->arguments[appearance->count++] =
            (struct tl_trace_argument){"address", TL_VALUE_POINTER, .data = {&wait->key, sizeof wait->key}};
    if ((size_t)wait->outcome < TL_WAIT_OUTCOMES && outcomes[wait->outcome])
        tl_appearance_text(appearance, "outcome", outcomes[wait->outcome]);
    if (wait->waker && wait->outcome != TL_WAIT_UNFINISHED)
        tl_appearance_u32(appearance, "waker_tid",
                          &tl_capture_thread(waiting->job->capture, wait->waker)->tid);
}

static struct tl_appearance appearance_of(struct waiting *waiting, const struct tl_switch_event *off,
                                          const struct tl_event *wait) {
    static const char *const reasons[] = {"off CPU", "blocked", "preempted"};
    const struct tl_capture *capture = waiting->job->capture;
    struct tl_appearance appearance = {"off CPU", "off_cpu", .name = TL_NAME_IN(reasons, off->reason)};
    /* The slice before it has said all that there is to say about the wait. */
    bool follows_wake = wait && off->reason == TL_SWITCH_PREEMPTED;
    uint32_t innermost = tl_capture_stack(capture, off->stack)->stack_frame;
    if (innermost && !follows_wake) {
        tl_appearance_text(&appearance, "in", tl_capture_stack_frame(capture, innermost)->function);
        tl_appearance_text(&appearance, "from", caller_of(waiting, off->stack));
    }
    if (wait && !follows_wake) describe_wait(waiting, &wait->wait, &appearance);
    if (off->next_tid) tl_appearance_u32(&appearance, "next_tid", &off->next_tid);
    tl_appearance_text(&appearance, "next_name", off->next_name);
    return appearance;
}

/* Switches are clipped to the range, as a report counts them. */
static void show_switches(struct waiting *waiting) {
    struct tl_trace_job *job = waiting->job;
    struct tl_selection touched = *job->selection;
    touched.overlapping = true;
    struct tl_off_cpu_walk *walk = tl_off_cpu_walk_new(job->capture, &touched, TL_EVENT_BIT(TL_EVENT_SWITCH));
    for (const struct tl_event *event, *wait; !job->error && (event = tl_off_cpu_walk_next(walk, &wait));) {
        struct tl_event stay = *event;
        tl_clip_interval(&touched, &stay.time, &stay.duration);
        struct tl_appearance appearance = appearance_of(waiting, &event->off_cpu, wait);
        tl_trace_show(job, &stay, &appearance);
    }
    tl_off_cpu_walk_free(walk);
}

/* The next wake with both its ends in the trace, or NULL. */
static const struct tl_event *next_flow(const struct tl_trace_job *job, struct tl_event_walk *walk) {
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));)
        if (event->thread && event->wake.woken && tl_selects_thread(job->selection, event->wake.woken))
            return event;
    return NULL;
}

/* Ranks a wake by how long the woken thread had been kept waiting when it ran. */
static uint32_t rank_of(const struct tl_event *wake) {
    return tl_bucket_of(wake->duration + TL_MIN(wake->wake.held, UINT64_MAX - wake->duration));
}

/* The wakes that get a flow: all above a rank, and so many at it. */
struct quota {
    uint32_t rank;
    uint64_t at_rank, left_out;
};

static struct quota find_quota(const struct tl_trace_job *job) {
    uint64_t *counts = tl_alloc(TL_BUCKETS, sizeof *counts), all = 0;
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, job->selection, TL_EVENT_BIT(TL_EVENT_WAKE));
    for (const struct tl_event *wake; (wake = next_flow(job, walk)); all++) counts[rank_of(wake)]++;
    tl_event_walk_free(walk);
    struct quota quota = {TL_BUCKETS - 1, MOST_FLOWS, all - TL_MIN(all, (uint64_t)MOST_FLOWS)};
    while (quota.rank && counts[quota.rank] < quota.at_rank) quota.at_rank -= counts[quota.rank--];
    tl_free(counts);
    return quota;
}

static void show_flow(struct waiting *waiting, const struct tl_event *event, uint64_t id) {
    struct tl_trace_job *job = waiting->job;
    const struct tl_wake_event *wake = &event->wake;
    struct tl_appearance appearance = {0};
    tl_appearance_text(&appearance, "for", manner_of(waiting, wake->kind, wake->stack));
    tl_appearance_text(&appearance, "from", caller_of(waiting, wake->stack));
    struct tl_trace_track track = tl_trace_owner(job, 0, event->thread);
    tl_trace_emit(job, &(struct tl_trace_event){.phase = TL_TRACE_FLOW_OUT,
                                                .track = &track,
                                                .time = tl_capture_ns(job->capture, event->time),
                                                .name = "wake",
                                                .category = "wake",
                                                .arguments = appearance.arguments,
                                                .argument_count = appearance.count,
                                                .flow = id});
    track = tl_trace_owner(job, 0, wake->woken);
    tl_trace_emit(job, &(struct tl_trace_event){.phase = TL_TRACE_FLOW_IN,
                                                .track = &track,
                                                .time = tl_capture_ns(job->capture, tl_event_end(event)),
                                                .name = "woken",
                                                .category = "wake",
                                                .flow = id});
}

static void show_wakes(struct waiting *waiting) {
    struct tl_trace_job *job = waiting->job;
    struct quota quota = find_quota(job);
    uint64_t flows = 0;
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, job->selection, TL_EVENT_BIT(TL_EVENT_WAKE));
    for (const struct tl_event *wake; (wake = next_flow(job, walk));) {
        uint32_t rank = rank_of(wake);
        if (rank < quota.rank || (rank == quota.rank && !quota.at_rank)) continue;
        quota.at_rank -= rank == quota.rank;
        show_flow(waiting, wake, ++flows);
    }
    tl_event_walk_free(walk);
    if (!quota.left_out) return;
    char *text =
        tl_format("%s wakes that ended the shortest waits have no flow; export a part with --since and "
                  "--until to see them all",
                  tl_show_count(quota.left_out).text);
    tl_trace_note(job, 0, job->selection->since, "warning", tl_text_argument("text", text));
    tl_free(text);
}

void tl_trace_waits(struct tl_trace_job *job) {
    struct waiting waiting = {.job = job, .uses = {.capture = job->capture}};
    show_switches(&waiting);
    show_wakes(&waiting);
    tl_futex_uses_release(&waiting.uses);
    tl_map_release(&waiting.callers);
}
