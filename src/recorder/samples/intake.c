#include "recorder/samples/intake.h"

#include "base/clock.h"

#include <pthread.h>
#include <stdlib.h>

struct tl_intake {
    pthread_mutex_t lock;
    struct tl_perf *perf;
    tl_happenings unsorted, sorted;
    tl_happenings for_roster;
    uint64_t read_until_ns;

    /* Under the sink's lock. */
    struct tl_sink *sink;
    struct tl_capture_ids *ids;
    uint64_t entered_until; /* in ticks */
    bool program_has_started;
};

static int by_time(const void *left, const void *right) {
    const struct tl_happening *a = left;
    const struct tl_happening *b = right;
    return a->ns != b->ns ? TL_COMPARE(a->ns, b->ns) : TL_COMPARE(a->order, b->order);
}

/* Whatever led up to a record from before the horizon was written before the horizon too, on any CPU. */
static void read_rings(struct tl_intake *intake) {
    tl_happenings *fresh = &intake->unsorted;
    intake->read_until_ns = tl_monotonic_ns();
    tl_perf_read(intake->perf, intake->read_until_ns, fresh);
    for (size_t i = 0; i < fresh->count; i++) fresh->items[i].order = (uint32_t)i;
    TL_SORT(fresh, by_time);
    TL_EACH (happening, fresh) {
        TL_PUSH(&intake->sorted, *happening);
        if (happening->kind == TL_HAPPENED_FORK || happening->kind == TL_HAPPENED_EXEC ||
            happening->kind == TL_HAPPENED_NAME)
            TL_PUSH(&intake->for_roster, *happening);
    }
    fresh->count = 0;
}

static void enter_fork(struct tl_intake *intake, const struct tl_happening *fork, uint64_t time) {
    struct tl_member *parent = tl_sink_member(intake->sink, fork->parent.pid, fork->parent.tid, fork->ns);
    struct tl_member *process = parent->process;
    if (fork->pid != fork->parent.pid)
        process =
            tl_roster_add_process(&intake->ids->roster, fork->pid, fork->parent.pid, time, process->name);
    /* A name that was chosen through libtickline is not handed down. */
    tl_roster_add_thread(process, fork->tid, time,
                         parent->name_source == TL_NAME_CHOSEN ? process->name : parent->name);
}

static void enter_exec(struct tl_intake *intake, const struct tl_happening *exec, uint64_t time) {
    struct tl_roster *roster = &intake->ids->roster;
    const struct tl_member *before = tl_roster_process(roster, exec->pid, time);
    struct tl_member *process =
        tl_roster_add_process(roster, exec->pid, before ? before->parent_pid : 0, time, exec->name);
    tl_roster_add_thread(process, exec->tid, time, exec->name);
}

static void enter(struct tl_intake *intake, const struct tl_happening *happening) {
    uint64_t time = tl_sink_ticks(intake->sink, happening->ns);
    if (happening->kind == TL_HAPPENED_FORK) {
        enter_fork(intake, happening, time);
    } else if (happening->kind == TL_HAPPENED_NAME) {
        struct tl_member *thread =
            tl_sink_member(intake->sink, happening->pid, happening->tid, happening->ns);
        tl_roster_rename(intake->ids, thread, happening->name, TL_NAME_FROM_KERNEL);
    } else if (intake->program_has_started || happening->pid != intake->perf->options.pid) {
        enter_exec(intake, happening, time);
    } else {
        intake->program_has_started = true; /* it has been in the roster from the start */
    }
}

static void catch_up(void *context, uint64_t time) {
    struct tl_intake *intake = context;
    if (time < intake->entered_until) return;
    pthread_mutex_lock(&intake->lock);
    if (tl_sink_ticks(intake->sink, intake->read_until_ns) <= time) read_rings(intake);
    uint64_t until_ns = intake->read_until_ns;
    tl_happenings happenings = intake->for_roster;
    intake->for_roster = (tl_happenings){0};
    pthread_mutex_unlock(&intake->lock);

    intake->entered_until = UINT64_MAX; /* entering looks threads up, which would lead back here */
    TL_EACH (happening, &happenings) enter(intake, happening);
    intake->entered_until = tl_sink_ticks(intake->sink, until_ns);
    TL_RELEASE(&happenings);
}

struct tl_intake *tl_intake_new(struct tl_perf *perf, struct tl_sink *sink) {
    struct tl_intake *intake = TL_NEW(struct tl_intake);
    *intake = (struct tl_intake){.perf = perf, .sink = sink, .ids = tl_sink_lock(sink)};
    intake->program_has_started = perf->options.is_running;
    pthread_mutex_init(&intake->lock, NULL);
    intake->ids->roster.catch_up = catch_up;
    intake->ids->roster.context = intake;
    tl_sink_unlock(sink);
    return intake;
}

void tl_intake_free(struct tl_intake *intake) {
    tl_sink_lock(intake->sink);
    catch_up(intake, UINT64_MAX);
    intake->ids->roster.catch_up = NULL;
    tl_sink_unlock(intake->sink);
    TL_EACH (happening, &intake->sorted) tl_happening_release(happening);
    TL_RELEASE(&intake->sorted);
    TL_RELEASE(&intake->unsorted);
    tl_free(intake);
}

uint64_t tl_intake_take(struct tl_intake *intake, tl_happenings *happenings) {
    pthread_mutex_lock(&intake->lock);
    read_rings(intake);
    tl_happenings spare = *happenings;
    spare.count = 0;
    *happenings = intake->sorted;
    intake->sorted = spare;
    uint64_t until_ns = intake->read_until_ns;
    pthread_mutex_unlock(&intake->lock);
    return until_ns;
}

void tl_intake_add(struct tl_intake *intake, struct tl_happening happening) {
    pthread_mutex_lock(&intake->lock);
    happening.ns = tl_monotonic_ns();
    TL_PUSH(&intake->unsorted, happening);
    pthread_mutex_unlock(&intake->lock);
}

void tl_intake_observe(struct tl_intake *intake, bool (*look)(void *context, struct tl_happening *happening),
                       void *context) {
    pthread_mutex_lock(&intake->lock);
    struct tl_happening happening = {.ns = tl_monotonic_ns()};
    if (look(context, &happening)) TL_PUSH(&intake->unsorted, happening);
    pthread_mutex_unlock(&intake->lock);
}

void tl_intake_lock(struct tl_intake *intake) {
    pthread_mutex_lock(&intake->lock);
}

void tl_intake_unlock(struct tl_intake *intake) {
    pthread_mutex_unlock(&intake->lock);
}
