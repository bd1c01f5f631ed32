#include "recorder/stacks/symbolizer.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/format/tick/event_schema.h"

#include <signal.h>

enum {
    ROUND_NS = 50 * TL_NS_PER_MS,
    JIT_DELAY_NS = 300 * TL_NS_PER_MS, /* for a name to come through a ring, and its process to be known */
};

typedef TL_ARRAY(struct tl_symbolizer_job) jobs;

struct known_node {
    struct tl_unnamed_stack node;
    uint32_t stack; /* 0 until written, and for good if it depends on the time */
};

struct tl_symbolizer {
    struct tl_sink *sink;
    pthread_t thread;
    /* Guards the next three. Lock order: after the sink's; none is taken under it. */
    pthread_mutex_t lock;
    pthread_cond_t finishing;
    jobs sent;
    bool is_finishing;

    jobs taken, waiting, jit_names;
    struct tl_stack_writer *stack_writer;
    TL_ARRAY(struct known_node) nodes;
    TL_ARRAY(uint32_t) path;
    TL_ARRAY(struct tl_jit *) jits;
    struct tl_map jit_by_pid;
    TL_ARRAY(struct tl_jit_file *) jit_files;
    uint64_t revised_ns;
};

static uint32_t write_stack(struct tl_symbolizer *symbolizer, uint32_t node, uint64_t time) {
    struct known_node *nodes = symbolizer->nodes.items;
    if (node > symbolizer->nodes.count) return 0;
    for (; node && !nodes[node - 1].stack; node = nodes[node - 1].node.caller)
        TL_PUSH(&symbolizer->path, node);
    uint32_t stack = node ? nodes[node - 1].stack : 0;
    for (bool is_timeless = true; symbolizer->path.count; symbolizer->path.count--) {
        struct known_node *known = &nodes[TL_LAST(&symbolizer->path) - 1];
        stack = tl_stack_writer_push(symbolizer->stack_writer, stack, &known->node.location,
                                     known->node.flags, time);
        is_timeless = is_timeless && known->node.location.kind != TL_LOCATION_JIT;
        if (is_timeless) known->stack = stack;
    }
    return stack;
}

struct renumbering {
    struct tl_symbolizer *symbolizer;
    uint64_t time;
};

/* Until it is named, a stack has the unwinder's number in place of the capture's id. */
static void renumber_stack(void *context, enum tl_record_kind kind, uint32_t *id) {
    const struct renumbering *renumbering = context;
    if (kind == TL_RECORD_STACK) *id = write_stack(renumbering->symbolizer, *id, renumbering->time);
}

static void write_event(struct tl_symbolizer *symbolizer, struct tl_symbolizer_job *job) {
    struct tl_event *event = &job->event;
    tl_event_each_reference(event, renumber_stack, &(struct renumbering){symbolizer, event->time});
    if (job->file) event->map.module = tl_stack_writer_module(symbolizer->stack_writer, job->file);
    tl_write_event(tl_sink_lock(symbolizer->sink)->writer, event);
    tl_sink_unlock(symbolizer->sink);
    tl_event_release_data(event);
}

static void write_waiting(struct tl_symbolizer *symbolizer, struct tl_symbolizer_job *job) {
    if (job->kind == TL_JOB_EVENT) {
        write_event(symbolizer, job);
        return;
    }
    tl_sink_lock(symbolizer->sink);
    tl_sink_progress(symbolizer->sink, job->progress);
    tl_sink_unlock(symbolizer->sink);
}

static struct tl_jit *latest_jit(const struct tl_symbolizer *symbolizer, uint32_t pid) {
    return (struct tl_jit *)(uintptr_t)tl_map_get(&symbolizer->jit_by_pid, pid);
}

static void add_jit_name(struct tl_symbolizer *symbolizer, struct tl_symbolizer_job *job) {
    const struct tl_event *event = &job->event;
    struct tl_jit *jit = latest_jit(symbolizer, job->pid);
    while (jit && jit->earlier && jit->born > event->time) jit = jit->earlier;
    char *name = (char *)event->jit.name;
    if (jit)
        tl_jit_add(
            jit, &(struct tl_jit_name){event->jit.address, event->jit.size, event->time, event->time, name});
    tl_free(name);
}

static void end_jit(struct tl_symbolizer *symbolizer, struct tl_jit *jit) {
    jit->ended_ns = tl_monotonic_ns();
    size_t kept = 0;
    TL_EACH (file, &symbolizer->jit_files) {
        if (tl_jit_file_owner(*file) == jit)
            tl_jit_file_close(*file, symbolizer->sink, true);
        else
            symbolizer->jit_files.items[kept++] = *file;
    }
    symbolizer->jit_files.count = kept;
}

static void accept_job(struct tl_symbolizer *symbolizer, const struct tl_symbolizer_job *job) {
    switch (job->kind) {
    case TL_JOB_STACK_NODE: TL_PUSH(&symbolizer->nodes, (struct known_node){.node = job->node}); break;
    case TL_JOB_PROGRESS:
    case TL_JOB_EVENT: TL_PUSH(&symbolizer->waiting, *job); break;
    case TL_JOB_JIT_NAME: TL_PUSH(&symbolizer->jit_names, *job); break;
    case TL_JOB_JIT_FILE: TL_PUSH(&symbolizer->jit_files, job->jit_file); break;
    case TL_JOB_JIT_END: end_jit(symbolizer, job->jit); break;
    case TL_JOB_JIT_BEGIN:
        if (job->jit->parent) job->jit->parent->children++;
        job->jit->earlier = latest_jit(symbolizer, job->jit->pid);
        tl_map_set(&symbolizer->jit_by_pid, job->jit->pid, (uintptr_t)job->jit);
        TL_PUSH(&symbolizer->jits, job->jit);
    }
}

static void unlist_jit(struct tl_symbolizer *symbolizer, const struct tl_jit *jit) {
    struct tl_jit *first = latest_jit(symbolizer, jit->pid), **link = &first;
    while (*link != jit) link = &(*link)->earlier;
    *link = jit->earlier;
    tl_map_set(&symbolizer->jit_by_pid, jit->pid, (uintptr_t)first);
}

/* Most processes have no generated code. Children come later in the list, and so go first. */
static void free_unused_jits(struct tl_symbolizer *symbolizer, uint64_t now) {
    size_t first_kept = symbolizer->jits.count;
    for (size_t i = symbolizer->jits.count; i--;) {
        struct tl_jit *jit = symbolizer->jits.items[i];
        if (!jit->ended_ns || now - jit->ended_ns < TL_NS_PER_S || jit->is_in_a_stack || jit->children) {
            symbolizer->jits.items[--first_kept] = jit;
            continue;
        }
        unlist_jit(symbolizer, jit);
        if (jit->parent) jit->parent->children--;
        tl_jit_free(jit);
    }
    symbolizer->jits.count -= first_kept;
    if (first_kept)
        memmove((void *)symbolizer->jits.items, (void *)(symbolizer->jits.items + first_kept),
                symbolizer->jits.count * sizeof(void *));
}

static void run_sent_before(struct tl_symbolizer *symbolizer, jobs *queue, uint64_t ns,
                            void (*run)(struct tl_symbolizer *, struct tl_symbolizer_job *)) {
    size_t done = 0;
    while (done < queue->count && queue->items[done].sent_ns < ns) run(symbolizer, &queue->items[done++]);
    queue->count -= done;
    if (done) memmove(queue->items, queue->items + done, queue->count * sizeof *queue->items);
}

/* Returns whether this is the last round. */
static bool wait_and_take(struct tl_symbolizer *symbolizer) {
    uint64_t until = tl_monotonic_ns() + ROUND_NS;
    struct timespec deadline = {(time_t)(until / TL_NS_PER_S), (long)(until % TL_NS_PER_S)};
    pthread_mutex_lock(&symbolizer->lock);
    if (!symbolizer->is_finishing)
        pthread_cond_clockwait(&symbolizer->finishing, &symbolizer->lock, CLOCK_MONOTONIC, &deadline);
    jobs taken = symbolizer->sent;
    symbolizer->sent = symbolizer->taken;
    symbolizer->taken = taken;
    bool is_last = symbolizer->is_finishing;
    pthread_mutex_unlock(&symbolizer->lock);
    TL_EACH (job, &symbolizer->taken) accept_job(symbolizer, job);
    symbolizer->taken.count = 0;
    return is_last;
}

static void *run(void *context) {
    struct tl_symbolizer *symbolizer = context;
    for (bool is_last = false; !is_last;) {
        is_last = wait_and_take(symbolizer);
        uint64_t now = is_last ? UINT64_MAX : tl_monotonic_ns();
        TL_EACH (file, &symbolizer->jit_files) tl_jit_file_read(*file, symbolizer->sink);
        run_sent_before(symbolizer, &symbolizer->jit_names, now - JIT_DELAY_NS / 2, add_jit_name);
        run_sent_before(symbolizer, &symbolizer->waiting, now - JIT_DELAY_NS, write_waiting);
        if (now - symbolizer->revised_ns < TL_NS_PER_S) continue;
        tl_stack_writer_revise(symbolizer->stack_writer);
        free_unused_jits(symbolizer, now);
        symbolizer->revised_ns = now;
    }
    return NULL;
}

struct tl_symbolizer *tl_symbolizer_start(struct tl_sink *sink) {
    struct tl_symbolizer *symbolizer = TL_NEW(struct tl_symbolizer);
    symbolizer->sink = sink;
    symbolizer->stack_writer = tl_stack_writer_new(sink);
    pthread_mutex_init(&symbolizer->lock, NULL);
    pthread_cond_init(&symbolizer->finishing, NULL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&symbolizer->thread, NULL, run, symbolizer)) symbolizer->thread = pthread_self();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return symbolizer;
}

void tl_symbolizer_send(struct tl_symbolizer *symbolizer, const struct tl_symbolizer_job *job) {
    pthread_mutex_lock(&symbolizer->lock);
    TL_PUSH(&symbolizer->sent, *job);
    pthread_mutex_unlock(&symbolizer->lock);
}

void tl_symbolizer_finish(struct tl_symbolizer *symbolizer) {
    pthread_mutex_lock(&symbolizer->lock);
    symbolizer->is_finishing = true;
    pthread_cond_signal(&symbolizer->finishing);
    pthread_mutex_unlock(&symbolizer->lock);
    if (pthread_equal(symbolizer->thread, pthread_self()))
        run(symbolizer);
    else
        pthread_join(symbolizer->thread, NULL);

    TL_EACH (file, &symbolizer->jit_files) tl_jit_file_close(*file, symbolizer->sink, false);
    TL_EACH (jit, &symbolizer->jits) tl_jit_free(*jit);
    tl_stack_writer_free(symbolizer->stack_writer);
    TL_RELEASE(&symbolizer->sent);
    TL_RELEASE(&symbolizer->taken);
    TL_RELEASE(&symbolizer->waiting);
    TL_RELEASE(&symbolizer->jit_names);
    TL_RELEASE(&symbolizer->nodes);
    TL_RELEASE(&symbolizer->path);
    TL_RELEASE(&symbolizer->jits);
    TL_RELEASE(&symbolizer->jit_files);
    tl_map_release(&symbolizer->jit_by_pid);
    pthread_cond_destroy(&symbolizer->finishing);
    pthread_mutex_destroy(&symbolizer->lock);
    tl_free(symbolizer);
}
