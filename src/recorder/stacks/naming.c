#include "recorder/stacks/naming.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/format/tick/event_schema.h"

#include <signal.h>

enum {
    ROUND_NS = 50 * TL_NS_PER_MS,
    JIT_DELAY_NS = 300 * TL_NS_PER_MS, /* for a name to come through a ring, and its process to be known */
};

typedef TL_ARRAY(struct tl_naming_job) jobs;

struct known_link {
    struct tl_unnamed_stack link;
    uint32_t stack; /* 0 until written, and for good if it depends on the time */
};

struct tl_naming {
    struct tl_sink *sink;
    pthread_t thread;
    pthread_mutex_t lock; /* for the next three; taken after the sink's */
    pthread_cond_t finishing;
    jobs inbox;
    bool is_finishing;

    jobs taken, waiting, jit_names;
    struct tl_stack_writer *stack_writer;
    TL_ARRAY(struct known_link) links;
    TL_ARRAY(uint32_t) path;
    TL_ARRAY(struct tl_jit *) jits;
    struct tl_map jit_by_pid;
    TL_ARRAY(struct tl_jit_file *) jit_files;
    uint64_t revised_ns;
};

static uint32_t write_stack(struct tl_naming *naming, uint32_t link, uint64_t time) {
    struct known_link *links = naming->links.items;
    if (link > naming->links.count) return 0;
    for (; link && !links[link - 1].stack; link = links[link - 1].link.caller) TL_PUSH(&naming->path, link);
    uint32_t stack = link ? links[link - 1].stack : 0;
    for (bool is_timeless = true; naming->path.count; naming->path.count--) {
        struct known_link *known = &links[TL_LAST(&naming->path) - 1];
        stack =
            tl_stack_writer_push(naming->stack_writer, stack, &known->link.location, known->link.flags, time);
        is_timeless = is_timeless && known->link.location.kind != TL_LOCATION_JIT;
        if (is_timeless) known->stack = stack;
    }
    return stack;
}

struct renumbering {
    struct tl_naming *naming;
    uint64_t time;
};

/* Until it is named, a stack has the unwinder's number in place of the capture's id. */
static void renumber_stack(void *context, enum tl_record_kind kind, uint32_t *id) {
    const struct renumbering *renumbering = context;
    if (kind == TL_RECORD_STACK) *id = write_stack(renumbering->naming, *id, renumbering->time);
}

static void write_event(struct tl_naming *naming, struct tl_naming_job *job) {
    struct tl_event *event = &job->event;
    tl_event_each_reference(event, renumber_stack, &(struct renumbering){naming, event->time});
    if (job->file) event->map.module = tl_stack_writer_module(naming->stack_writer, job->file);
    tl_write_event(tl_sink_lock(naming->sink)->writer, event);
    tl_sink_unlock(naming->sink);
    tl_event_release_data(event);
}

static void write_waiting(struct tl_naming *naming, struct tl_naming_job *job) {
    if (job->kind == TL_NAMING_EVENT) {
        write_event(naming, job);
        return;
    }
    tl_sink_lock(naming->sink);
    tl_sink_progress(naming->sink, job->progress);
    tl_sink_unlock(naming->sink);
}

static struct tl_jit *latest_jit(const struct tl_naming *naming, uint32_t pid) {
    return (struct tl_jit *)(uintptr_t)tl_map_get(&naming->jit_by_pid, pid);
}

static void add_jit_name(struct tl_naming *naming, struct tl_naming_job *job) {
    const struct tl_event *event = &job->event;
    struct tl_jit *jit = latest_jit(naming, job->pid);
    while (jit && jit->earlier && jit->born > event->time) jit = jit->earlier;
    char *name = (char *)event->jit.name;
    if (jit)
        tl_jit_add(
            jit, &(struct tl_jit_name){event->jit.address, event->jit.size, event->time, event->time, name});
    tl_free(name);
}

static void end_jit(struct tl_naming *naming, struct tl_jit *jit) {
    jit->ended_ns = tl_monotonic_ns();
    size_t kept = 0;
    TL_EACH (file, &naming->jit_files) {
        if (tl_jit_file_owner(*file) == jit)
            tl_jit_file_close(*file, naming->sink, true);
        else
            naming->jit_files.items[kept++] = *file;
    }
    naming->jit_files.count = kept;
}

static void accept_job(struct tl_naming *naming, const struct tl_naming_job *job) {
    switch (job->kind) {
    case TL_NAMING_LINK: TL_PUSH(&naming->links, (struct known_link){.link = job->link}); break;
    case TL_NAMING_PROGRESS:
    case TL_NAMING_EVENT: TL_PUSH(&naming->waiting, *job); break;
    case TL_NAMING_JIT_NAME: TL_PUSH(&naming->jit_names, *job); break;
    case TL_NAMING_JIT_FILE: TL_PUSH(&naming->jit_files, job->jit_file); break;
    case TL_NAMING_JIT_END: end_jit(naming, job->jit); break;
    case TL_NAMING_JIT_BEGIN:
        if (job->jit->parent) job->jit->parent->children++;
        job->jit->earlier = latest_jit(naming, job->jit->pid);
        tl_map_set(&naming->jit_by_pid, job->jit->pid, (uintptr_t)job->jit);
        TL_PUSH(&naming->jits, job->jit);
    }
}

static void unlist_jit(struct tl_naming *naming, const struct tl_jit *jit) {
    struct tl_jit *first = latest_jit(naming, jit->pid), **link = &first;
    while (*link != jit) link = &(*link)->earlier;
    *link = jit->earlier;
    tl_map_set(&naming->jit_by_pid, jit->pid, (uintptr_t)first);
}

/* Most processes have no generated code. Children come later in the list, and so go first. */
static void free_unused_jits(struct tl_naming *naming, uint64_t now) {
    size_t first_kept = naming->jits.count;
    for (size_t i = naming->jits.count; i--;) {
        struct tl_jit *jit = naming->jits.items[i];
        if (!jit->ended_ns || now - jit->ended_ns < TL_NS_PER_S || jit->is_in_a_stack || jit->children) {
            naming->jits.items[--first_kept] = jit;
            continue;
        }
        unlist_jit(naming, jit);
        if (jit->parent) jit->parent->children--;
        tl_jit_free(jit);
    }
    naming->jits.count -= first_kept;
    if (first_kept)
        memmove((void *)naming->jits.items, (void *)(naming->jits.items + first_kept),
                naming->jits.count * sizeof(void *));
}

static void run_sent_before(struct tl_naming *naming, jobs *queue, uint64_t ns,
                            void (*run)(struct tl_naming *, struct tl_naming_job *)) {
    size_t done = 0;
    while (done < queue->count && queue->items[done].sent_ns < ns) run(naming, &queue->items[done++]);
    queue->count -= done;
    if (done) memmove(queue->items, queue->items + done, queue->count * sizeof *queue->items);
}

/* Returns whether this is the last round. */
static bool wait_and_take(struct tl_naming *naming) {
    uint64_t until = tl_monotonic_ns() + ROUND_NS;
    struct timespec deadline = {(time_t)(until / TL_NS_PER_S), (long)(until % TL_NS_PER_S)};
    pthread_mutex_lock(&naming->lock);
    if (!naming->is_finishing)
        pthread_cond_clockwait(&naming->finishing, &naming->lock, CLOCK_MONOTONIC, &deadline);
    jobs taken = naming->inbox;
    naming->inbox = naming->taken;
    naming->taken = taken;
    bool is_last = naming->is_finishing;
    pthread_mutex_unlock(&naming->lock);
    TL_EACH (job, &naming->taken) accept_job(naming, job);
    naming->taken.count = 0;
    return is_last;
}

static void *run(void *context) {
    struct tl_naming *naming = context;
    for (bool is_last = false; !is_last;) {
        is_last = wait_and_take(naming);
        uint64_t now = is_last ? UINT64_MAX : tl_monotonic_ns();
        TL_EACH (file, &naming->jit_files) tl_jit_file_read(*file, naming->sink);
        run_sent_before(naming, &naming->jit_names, now - JIT_DELAY_NS / 2, add_jit_name);
        run_sent_before(naming, &naming->waiting, now - JIT_DELAY_NS, write_waiting);
        if (now - naming->revised_ns < TL_NS_PER_S) continue;
        tl_stack_writer_revise(naming->stack_writer);
        free_unused_jits(naming, now);
        naming->revised_ns = now;
    }
    return NULL;
}

struct tl_naming *tl_naming_start(struct tl_sink *sink) {
    struct tl_naming *naming = TL_NEW(struct tl_naming);
    naming->sink = sink;
    naming->stack_writer = tl_stack_writer_new(sink);
    pthread_mutex_init(&naming->lock, NULL);
    pthread_cond_init(&naming->finishing, NULL);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&naming->thread, NULL, run, naming)) naming->thread = pthread_self();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return naming;
}

void tl_naming_send(struct tl_naming *naming, const struct tl_naming_job *job) {
    pthread_mutex_lock(&naming->lock);
    TL_PUSH(&naming->inbox, *job);
    pthread_mutex_unlock(&naming->lock);
}

void tl_naming_finish(struct tl_naming *naming) {
    pthread_mutex_lock(&naming->lock);
    naming->is_finishing = true;
    pthread_cond_signal(&naming->finishing);
    pthread_mutex_unlock(&naming->lock);
    if (pthread_equal(naming->thread, pthread_self()))
        run(naming);
    else
        pthread_join(naming->thread, NULL);

    TL_EACH (file, &naming->jit_files) tl_jit_file_close(*file, naming->sink, false);
    TL_EACH (jit, &naming->jits) tl_jit_free(*jit);
    tl_stack_writer_free(naming->stack_writer);
    TL_RELEASE(&naming->inbox);
    TL_RELEASE(&naming->taken);
    TL_RELEASE(&naming->waiting);
    TL_RELEASE(&naming->jit_names);
    TL_RELEASE(&naming->links);
    TL_RELEASE(&naming->path);
    TL_RELEASE(&naming->jits);
    TL_RELEASE(&naming->jit_files);
    tl_map_release(&naming->jit_by_pid);
    pthread_cond_destroy(&naming->finishing);
    pthread_mutex_destroy(&naming->lock);
    tl_free(naming);
}
