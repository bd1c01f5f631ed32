#include "model.h"

enum { DEEPEST = 24, HOT_SITES = 4 };

struct stack {
    size_t depth, calls[2 * DEEPEST]; /* indexes into the model's calls */
};

struct thread {
    uint32_t id;
    uint64_t time;
    struct stack open;
    struct tl_span_encoder *encoder;
    TL_ARRAY(struct tl_span_edge) edges; /* not yet written */
};

struct run {
    struct model model;
    uint64_t seed, now;
    struct thread threads[MODEL_THREADS];
    TL_ARRAY(struct stack) parked;
};

static struct model_call *call_at(struct run *run, const struct stack *stack, size_t depth) {
    return &run->model.calls.items[stack->calls[depth]];
}

/* The thread's encoder, brought up to date. Thread 1 gives it one edge at a time, and the others many. */
static struct tl_span_encoder *encoder_of(struct thread *thread) {
    if (thread->id != 1 && thread->edges.count)
        tl_span_edges(thread->encoder, thread->edges.items, thread->edges.count);
    TL_EACH (edge, &thread->edges) {
        if (thread->id == 1 && edge->site) tl_span_begin(thread->encoder, edge->site, edge->time);
        if (thread->id == 1 && !edge->site) tl_span_end(thread->encoder, edge->time);
    }
    thread->edges.count = 0;
    return thread->encoder;
}

static void catch_up(struct run *run, struct thread *thread) {
    if (thread->open.depth)
        call_at(run, &thread->open, thread->open.depth - 1)->self[thread->id] += run->now - thread->time;
    thread->time = run->now;
}

static void begin(struct run *run, struct thread *thread) {
    catch_up(run, thread);
    uint32_t site =
        1 + (uint32_t)random_below(&run->seed, random_below(&run->seed, 2) ? HOT_SITES : MODEL_SITES);
    struct model_call call = {.site = site, .start = run->now};
    for (size_t depth = 0; depth < thread->open.depth; depth++)
        if (call_at(run, &thread->open, depth)->site == site)
            call.outer = call_at(run, &thread->open, depth)->start + 1;
    thread->open.calls[thread->open.depth++] = run->model.calls.count;
    TL_PUSH(&run->model.calls, call);
    TL_PUSH(&thread->edges, (struct tl_span_edge){run->now, site});
}

static struct model_call *take_off(struct run *run, struct thread *thread) {
    catch_up(run, thread);
    struct model_call *call = call_at(run, &thread->open, --thread->open.depth);
    call->end = run->now;
    call->thread = thread->id;
    return call;
}

static void end(struct run *run, struct thread *thread, bool finished) {
    take_off(run, thread)->finished = finished;
    if (finished)
        TL_PUSH(&thread->edges, (struct tl_span_edge){run->now, 0});
    else
        tl_span_abandon(encoder_of(thread), run->now);
}

static void repeat(struct run *run, struct thread *thread) {
    uint32_t site = call_at(run, &thread->open, 0)->site;
    TL_PUSH(&run->model.calls, (struct model_call){site, thread->id, thread->time, .is_repeat = true});
    tl_span_repeat(encoder_of(thread), site);
}

static void hold_up(struct run *run, struct thread *thread) {
    catch_up(run, thread);
    run->now += 1 + random_below(&run->seed, 5000);
    tl_span_pause(encoder_of(thread), TL_PAUSE_RING_FULL, thread->time, run->now);
    thread->time = run->now;
}

static void park(struct run *run, struct thread *thread) {
    struct stack group = {.depth = 1 + random_below(&run->seed, TL_MIN(thread->open.depth, (size_t)DEEPEST))};
    for (size_t depth = group.depth; depth--;) {
        group.calls[depth] = (size_t)(take_off(run, thread) - run->model.calls.items);
        call_at(run, &group, depth)->id = tl_span_park(encoder_of(thread), run->now);
    }
    TL_PUSH(&run->parked, group);
}

static void unpark(struct run *run, struct thread *thread, bool resume) {
    const struct stack *group = &run->parked.items[--run->parked.count];
    bool finished = random_below(&run->seed, 2);
    for (size_t depth = 0; depth < group->depth; depth++) {
        struct model_call *call = call_at(run, group, depth);
        if (resume) {
            catch_up(run, thread);
            thread->open.calls[thread->open.depth++] = group->calls[depth];
            tl_span_resume(encoder_of(thread), call->id, call->site, call->start, run->now);
        } else {
            call->finished = finished;
            call->thread = thread->id;
            tl_span_settle(encoder_of(thread), call->id, call->site, call->start, call->end, finished);
        }
    }
}

static void step(struct run *run, struct thread *thread, const struct model_options *options) {
    static const uint64_t gaps[] = {1, 60, 60, 60, 60, 60, 600, 20000};
    run->now += random_below(&run->seed, gaps[random_below(&run->seed, TL_COUNT(gaps))]);
    size_t depth = thread->open.depth;
    uint64_t parking = random_below(&run->seed, options->ops_per_parking);
    uint64_t choice = random_below(&run->seed, 200);
    if (parking == 0 && depth)
        park(run, thread);
    else if (parking == 1 && run->parked.count)
        unpark(run, thread, choice % 2 && depth <= DEEPEST);
    else if (!depth || (choice < 100 && depth < DEEPEST))
        begin(run, thread);
    else if (choice == 100)
        repeat(run, thread);
    else if (choice == 101)
        hold_up(run, thread);
    else
        end(run, thread, choice != 102);
    if (!random_below(&run->seed, options->ops_per_flush)) tl_span_encoder_flush(encoder_of(thread));
}

struct model model_run(struct model_options options) {
    struct run run = {.seed = options.seed};
    struct scratch scratch = scratch_begin_with(TL_CLOCK_MONOTONIC, !options.plain);
    for (uint32_t id = 1; id <= MODEL_THREADS; id++) {
        tl_write_thread(scratch.writer, &(struct tl_thread_record){id, 0, 100 + id, .name = "worker"});
        run.threads[id - 1] = (struct thread){.id = id, .encoder = tl_span_encoder_new(scratch.writer, id)};
    }
    struct thread *thread = run.threads;
    for (size_t op = 0; op < options.ops; op++) {
        if (!random_below(&run.seed, 20)) thread = &run.threads[random_below(&run.seed, MODEL_THREADS)];
        step(&run, thread, &options);
    }
    while (run.parked.count) unpark(&run, thread, false);
    for (thread = run.threads; thread < run.threads + MODEL_THREADS; thread++) {
        while (thread->open.depth) end(&run, thread, true);
        tl_span_encoder_close(encoder_of(thread));
        TL_RELEASE(&thread->edges);
    }
    TL_RELEASE(&run.parked);
    run.model.length = run.now;
    run.model.file = scratch_bytes(&scratch);
    return run.model;
}

void model_release(struct model *model) {
    TL_RELEASE(&model->calls);
    tl_buffer_release(&model->file);
}

struct tl_selection model_selection(const struct model *model, uint64_t *seed) {
    static const uint32_t threads[MODEL_THREADS] = {1, 2, 3};
    struct tl_selection selection = TL_SELECT_ALL;
    /* The edges are the starts of calls, where being out by one shows. */
    size_t first = random_below(seed, model->calls.count);
    size_t last = first + (random_below(seed, model->calls.count - first) >> random_below(seed, 6));
    if (random_below(seed, 4)) selection.since = model->calls.items[first].start;
    if (random_below(seed, 4)) selection.until = TL_MAX(selection.since, model->calls.items[last].start);
    if (!random_below(seed, 3)) {
        selection.threads = threads + random_below(seed, 2);
        selection.thread_count = 1 + random_below(seed, 2);
    }
    return selection;
}
