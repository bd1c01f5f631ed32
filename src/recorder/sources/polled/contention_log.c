#include "recorder/sources/polled/contention_log.h"

#include "core/base/clock.h"

#include <pthread.h>
#include <string.h>

enum {
    HELD_S = 10,
    NEAR_NS = 10 * TL_NS_PER_MS, /* a process that exits loses its run since the last poll */
    BUSY_SHARE = TL_WHOLE_SHARE / 10,
    MOST_CPUS = 1 << 16,
};

typedef TL_ARRAY(struct tl_outside_run) outside_runs;

struct cpu {
    outside_runs held; /* in the order of their ends */
    /* The waits since the last settling lie between these times. Without any, both are the end of the last.
     */
    uint64_t wanted_since_ns, wanted_until_ns;
    bool has_new_waits;
};

struct tl_contention_log {
    struct tl_sink *sink;
    pthread_mutex_t lock; /* guards `cpus` */
    TL_ARRAY(struct cpu) cpus;
};

uint32_t tl_contention_share(uint64_t used_ns, uint64_t length_ns) {
    return used_ns >= length_ns ? TL_WHOLE_SHARE : (uint32_t)(used_ns * TL_WHOLE_SHARE / length_ns);
}

static uint32_t share_of(const struct tl_outside_run *run) {
    return tl_contention_share(run->used_ns, run->end_ns - run->start_ns);
}

static struct cpu *lock_cpu(struct tl_contention_log *log, uint32_t number) {
    pthread_mutex_lock(&log->lock);
    if (number > log->cpus.count) TL_EXTEND(&log->cpus, number);
    return &log->cpus.items[number - 1];
}

void tl_contention_log_offer(struct tl_contention_log *log, const struct tl_outside_run *run) {
    if (!run->cpu || run->cpu > MOST_CPUS || !share_of(run)) return;
    struct cpu *cpu = lock_cpu(log, run->cpu);
    TL_PUSH(&cpu->held, *run);
    pthread_mutex_unlock(&log->lock);
}

void tl_contention_log_note_wait(struct tl_contention_log *log, uint32_t cpu, uint64_t since_ns,
                                 uint64_t until_ns) {
    if (!log || !cpu || cpu > MOST_CPUS) return;
    struct cpu *wanted = lock_cpu(log, cpu);
    wanted->wanted_since_ns = wanted->has_new_waits ? TL_MIN(wanted->wanted_since_ns, since_ns) : since_ns;
    wanted->wanted_until_ns = TL_MAX(wanted->wanted_until_ns, until_ns);
    wanted->has_new_waits = true;
    pthread_mutex_unlock(&log->lock);
}

/* Switches do not say when a blocked thread was woken. It may have waited for as long as others had kept the
 * CPU busy, so each busy run moves the start of the wait back. */
static void take_wanted_runs(struct cpu *cpu, outside_runs *wanted) {
    outside_runs *held = &cpu->held;
    size_t first = held->count;
    for (uint64_t since_ns = cpu->wanted_since_ns;
         first && held->items[first - 1].end_ns + NEAR_NS >= since_ns;) {
        const struct tl_outside_run *run = &held->items[--first];
        if (run->start_ns <= cpu->wanted_until_ns && share_of(run) >= BUSY_SHARE)
            since_ns = TL_MIN(since_ns, run->start_ns);
    }
    size_t kept = first;
    for (size_t i = first; i < held->count; i++) {
        if (held->items[i].start_ns <= cpu->wanted_until_ns)
            TL_PUSH(wanted, held->items[i]);
        else
            held->items[kept++] = held->items[i];
    }
    held->count = kept;
    cpu->wanted_since_ns = cpu->wanted_until_ns;
    cpu->has_new_waits = false;
}

static void forget_old_runs(outside_runs *held, uint64_t now) {
    size_t old = 0;
    while (old < held->count && held->items[old].end_ns + HELD_S * (uint64_t)TL_NS_PER_S < now) old++;
    if (!old) return;
    held->count -= old;
    memmove(held->items, held->items + old, held->count * sizeof *held->items);
}

static void write_runs(struct tl_sink *sink, const outside_runs *runs) {
    struct tl_writer *writer = tl_sink_lock(sink)->writer;
    TL_EACH (run, runs) {
        uint64_t start = tl_sink_ticks(sink, run->start_ns), end = tl_sink_ticks(sink, run->end_ns);
        tl_write_event(writer, &(struct tl_event){.kind = TL_EVENT_CONTENTION,
                                                  .time = start,
                                                  .duration = end - TL_MIN(start, end),
                                                  .contention = {.kind = TL_CONTENTION_PROCESS,
                                                                 .cpu = run->cpu,
                                                                 .share = share_of(run),
                                                                 .pid = run->pid,
                                                                 .name = run->name}});
    }
    tl_sink_unlock(sink);
}

void tl_contention_log_settle(struct tl_contention_log *log) {
    outside_runs wanted = {0};
    uint64_t now = tl_monotonic_ns();
    pthread_mutex_lock(&log->lock);
    TL_EACH (cpu, &log->cpus) {
        take_wanted_runs(cpu, &wanted);
        forget_old_runs(&cpu->held, now);
    }
    pthread_mutex_unlock(&log->lock);
    if (wanted.count) write_runs(log->sink, &wanted);
    TL_RELEASE(&wanted);
}

static void *start(struct tl_source_context *context) {
    if (!context->options->sample_hz || context->options->whole_system) return NULL;
    struct tl_contention_log *log = context->contention_log = TL_NEW(struct tl_contention_log);
    log->sink = context->sink;
    pthread_mutex_init(&log->lock, NULL);
    return log;
}

static void stop(void *state) {
    struct tl_contention_log *log = state;
    tl_contention_log_settle(log);
    TL_EACH (cpu, &log->cpus) TL_RELEASE(&cpu->held);
    TL_RELEASE(&log->cpus);
    tl_free(log);
}

const struct tl_source tl_contention_log_source = {.start = start, .stop = stop};
