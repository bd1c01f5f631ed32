#include "core/prof_export/threads.h"

#include "core/base/queue.h"
#include "core/capture/span_walk.h"

struct thread_export {
    struct tl_easy_export *job;
    const struct tl_thread_record *thread;
    struct tl_span_visitor visitor;
    struct tl_event_walk *events;
    const struct tl_event *next;
    /* The marks that are open, as a heap with the first to end on top. */
    TL_ARRAY(struct tl_prof_record) marks;
    uint32_t depth;
    struct tl_easy_position frame; /* where the outermost open span began */
};

static struct tl_selection select_thread(const struct thread_export *state) {
    struct tl_selection selection = state->job->selection;
    selection.threads = &state->thread->id;
    selection.thread_count = 1;
    selection.omits_threadless = true;
    selection.progress = NULL;
    return selection;
}

static void advance(struct thread_export *state) {
    do state->next = tl_event_walk_next(state->events);
    while (state->next && !tl_easy_is_record(state->next));
}

static void open_events(struct thread_export *state, uint32_t kinds) {
    struct tl_selection selection = select_thread(state);
    if (state->events) tl_event_walk_free(state->events);
    state->events = tl_event_walk_new(state->job->capture, &selection, kinds);
    advance(state);
}

static void write_switches(struct thread_export *state) {
    struct tl_easy_export *job = state->job;
    struct tl_easy_position list = tl_easy_begin_list(&job->sink);
    for (open_events(state, TL_EVENT_BIT(TL_EVENT_SWITCH)); state->next; advance(state)) {
        const struct tl_event *event = state->next;
        uint64_t begin = job->origin + event->time;
        tl_easy_add_switch(&job->sink,
                           &(struct tl_prof_switch){begin, begin + event->duration, event->off_cpu.next_tid,
                                                    event->off_cpu.next_name});
    }
    const struct tl_easy_options *options = job->options;
    struct tl_prof_switch wait;
    for (size_t i = 0;
         options->next_switch && options->next_switch(options->context, state->thread->tid, i, &wait); i++)
        tl_easy_add_switch(&job->sink, &wait);
    tl_easy_end_list(&job->sink, &list);
}

static void add(struct thread_export *state, const struct tl_prof_record *record) {
    struct tl_easy_export *job = state->job;
    bool is_value = job->descriptors.all.items[record->descriptor].type == TL_PROF_VALUE;
    if (!tl_easy_add_record(&job->sink, record, is_value, state->depth)) job->shortfalls[TL_EASY_TOO_DEEP]++;
    state->visitor.stop = job->sink.error != 0;
}

static bool ends_before(const struct tl_prof_record *a, const struct tl_prof_record *b) {
    return a->end != b->end ? a->end < b->end : a->begin > b->begin;
}

static void end_first_mark(struct thread_export *state) {
    add(state, &state->marks.items[0]);
    TL_QUEUE_DROP_FIRST(&state->marks, ends_before);
}

static void take_event(struct thread_export *state) {
    const struct tl_event *event = state->next;
    struct tl_prof_record record = {.begin = state->job->origin + event->time};
    record.end = record.begin + (event->kind == TL_EVENT_MARK ? event->duration : 0);
    if (!tl_easy_describe_event(&state->job->descriptors, event, &record))
        state->job->shortfalls[TL_EASY_UNFIT]++;
    else if (event->kind == TL_EVENT_MARK)
        TL_QUEUE_ADD(&state->marks, record, ends_before);
    else
        add(state, &record);
    advance(state);
}

/* Writes the events before `limit`, and the marks that end before it. */
static void catch_up(struct thread_export *state, uint64_t limit) {
    for (;;) {
        uint64_t event_time = state->next ? state->next->time : UINT64_MAX;
        uint64_t mark_end = state->marks.count ? state->marks.items[0].end - state->job->origin : UINT64_MAX;
        if (TL_MIN(event_time, mark_end) >= limit) return;
        if (mark_end < event_time)
            end_first_mark(state);
        else
            take_event(state);
    }
}

static void enter(void *context, struct tl_walked_span *span) {
    struct thread_export *state = context;
    catch_up(state, span->entered);
    if (!state->depth++) state->frame = tl_easy_position(&state->job->sink);
}

static void leave(void *context, const struct tl_walked_span *span) {
    struct thread_export *state = context;
    struct tl_easy_export *job = state->job;
    catch_up(state, span->end + 1);
    state->depth--;
    bool unfinished = span->ending == TL_SPAN_UNFINISHED;
    bool is_late = job->options->end && job->origin + span->end > job->options->end;
    if ((unfinished || is_late) && job->options->finished_frames_only) {
        if (!state->depth) tl_easy_rewind(&job->sink, &state->frame);
        return;
    }
    job->shortfalls[TL_EASY_UNFINISHED] += unfinished;
    job->shortfalls[TL_EASY_SUSPENDED] += span->ending == TL_SPAN_PARKED;
    struct tl_prof_record record = {.begin = job->origin + span->entered, .end = job->origin + span->end};
    if (tl_easy_describe_span(&job->descriptors, span->site, &record))
        add(state, &record);
    else
        job->shortfalls[TL_EASY_UNFIT]++;
}

static void write_blocks(struct thread_export *state) {
    struct tl_easy_position list = tl_easy_begin_list(&state->job->sink);
    struct tl_selection selection = select_thread(state);
    open_events(state, TL_EASY_RECORD_EVENTS);
    tl_capture_walk_spans(state->job->capture, &selection, &state->visitor);
    if (!state->visitor.stop) catch_up(state, UINT64_MAX);
    tl_easy_end_list(&state->job->sink, &list);
}

void tl_easy_write_thread(struct tl_easy_export *job, const struct tl_thread_record *thread) {
    struct thread_export state = {.job = job, .thread = thread};
    state.visitor = (struct tl_span_visitor){.context = &state, .enter = enter, .leave = leave};
    job->sink.header.threads++;
    tl_prof_put_thread(&job->sink.buffer, thread->tid, thread->name);
    write_switches(&state);
    write_blocks(&state);
    tl_event_walk_free(state.events);
    TL_RELEASE(&state.marks);
}
