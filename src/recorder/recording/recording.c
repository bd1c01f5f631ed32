#include "recorder/recording/recording.h"

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/capture/compression.h"
#include "core/protocol/plan.h"
#include "core/ring/reader.h"
#include "recorder/flight/flight.h"
#include "recorder/hooks/budget.h"
#include "recorder/ingest/collector.h"
#include "recorder/ingest/metadata.h"
#include "recorder/sources/blind_spots.h"
#include "recorder/sources/calls/calls.h"
#include "recorder/sources/heap/heap.h"
#include "recorder/sources/perf/perf.h"
#include "recorder/sources/perf/sampler.h"
#include "recorder/sources/polled/contention_log.h"
#include "recorder/sources/polled/counters.h"
#include "recorder/sources/source.h"
#include "recorder/sources/sysprof/receiver.h"
#include "recorder/sources/timers/fallback.h"
#include "recorder/stacks/mapped_files.h"
#include "recorder/system/proc.h"
#include "recorder/system/sandbox.h"
#include "recorder/system/thread_name.h"

#include <unistd.h>

enum { FLUSH_INTERVAL_NS = 1000000000, WATCHED_FLUSH_INTERVAL_NS = 250000000 };

/* They start in this order, and stop in the reverse. */
static const struct tl_source *const sources[] = {
    &tl_blind_spots_source, &tl_contention_log_source, &tl_sampler_source,
    &tl_fallback_source,    &tl_counters_source,       &tl_sysprof_source,
    &tl_heap_source,        &tl_calls_source,          NULL,
};

#define PRUNE_INTERVAL_NS (2ULL * TL_NS_PER_S)
#define LONGEST_LAG_NS (10ULL * TL_NS_PER_S)

struct tl_recording {
    struct tl_recording_options options;
    struct tl_clock_point start;
    uint64_t flushed_ns, pruned_ns;
    struct tl_compressor *compressor;
    struct tl_writer *writer;
    struct tl_sink *sink;
    /* These are under the sink's lock, as are the writer and the collector. */
    struct tl_catalog_writer *catalog;
    struct tl_thread_table *thread_table;
    uint64_t save_wanted; /* the tick after the program's latest request for a save, or 0 */

    struct tl_source_context context;
    void *source_states[TL_COUNT(sources)];
    int error;
    struct tl_collector *collector;
    struct tl_flight *flight; /* or NULL */
    struct tl_budget *budget; /* or NULL */
    struct tl_hooks *hooks;   /* or NULL */
};

static uint32_t resolve_site(void *context, uint32_t site) {
    struct tl_recording *recording = context;
    return recording->hooks ? tl_hooks_write_site(recording->hooks, recording->catalog, site) : 0;
}

static const char *describe_escape(void *context, uint32_t cause) {
    struct tl_recording *recording = context;
    return recording->hooks ? tl_hooks_describe_escape(recording->hooks, cause) : NULL;
}

static void note_save_request(void *context, uint64_t time) {
    ((struct tl_recording *)context)->save_wanted = time + 1;
}

static void warn(void *context, const char *text) {
    const struct tl_recording *recording = context;
    tl_sink_warn(recording->sink, text);
}

static void count_for_budget(void *context, const struct tl_slot *slots, size_t count, uint32_t tid) {
    tl_budget_count(((struct tl_recording *)context)->budget, slots, count, tid);
}

static void note_switched_off(void *context, uint32_t site) {
    struct tl_recording *recording = context;
    uint64_t now = tl_clock_read(recording->options.clock) - recording->start.ticks;
    tl_collector_retire(recording->collector, site);
    tl_hooks_write_switched_off(recording->hooks, recording->catalog, site, now);
}

/* Writes a clock point and the new refusals, every so often and at the end. */
static void write_news(struct tl_recording *recording) {
    struct tl_clock_point now = tl_clock_calibrate(recording->options.clock);
    tl_write_clock_point(recording->writer, now);
    recording->flushed_ns = now.monotonic_ns;
    if (recording->hooks) tl_hooks_write_refusals(recording->hooks, recording->catalog);
}

static void start_sources(struct tl_recording *recording) {
    recording->context = (struct tl_source_context){.options = &recording->options, .sink = recording->sink};
    for (size_t i = 0; sources[i] && !tl_recording_refusal(recording); i++)
        recording->source_states[i] = sources[i]->start(&recording->context);
}

/* Until its exec the kernel knows the program by our name. */
static void enter_program(struct tl_recording *recording) {
    const struct tl_recording_options *options = &recording->options;
    char *name = tl_format("%.*s", TL_NAME_SIZE - 1, tl_basename(options->command[0]));
    struct tl_thread_table_entry *process =
        tl_thread_table_add_process(recording->thread_table, options->pid, (uint32_t)getpid(), 0, name);
    tl_thread_table_add_thread(process, options->pid, 0, name);
    tl_free(name);
}

static void enter_running_processes(struct tl_recording *recording) {
    tl_tasks tasks = {0};
    tl_proc_tree_threads(recording->options.pid, &tasks);
    struct tl_thread_table_entry *process = NULL;
    TL_EACH (task, &tasks) {
        char name[TL_NAME_SIZE];
        if (!tl_read_thread_name(task->pid, task->tid, name)) continue;
        if (task->tid == task->pid && tl_proc_read_task(task))
            process =
                tl_thread_table_add_process(recording->thread_table, task->pid, task->parent_pid, 0, name);
        if (!process || process->number != task->pid) continue;
        tl_thread_table_add_thread(process, task->tid, 0, name);
        process->name_source = TL_NAME_FROM_KERNEL; /* a ring is named after whichever thread joined */
    }
    TL_RELEASE(&tasks);
}

static void start_collector(struct tl_recording *recording) {
    const struct tl_recording_options *options = &recording->options;
    struct tl_ingester_options ingest = {
        .catalog = recording->catalog,
        .thread_table = recording->thread_table,
        .listeners = tl_sink_listeners(recording->sink),
        .origin = recording->start.ticks,
        .records_io = options->view->arena->wraps & TL_WRAP_IO,
        .resolve_hook = resolve_site,
        .describe_escape = describe_escape,
        .request_save = note_save_request,
        .context = recording,
    };
    recording->collector = tl_collector_new(&(struct tl_collector_options){
        .view = options->view,
        .ingest = ingest,
        .clock = options->clock,
        .warn = warn,
        .see_span_slots = recording->budget ? count_for_budget : NULL,
        .has_second_rings = options->is_running || options->is_static,
    });
}

struct tl_recording *tl_recording_start(const struct tl_recording_options *options) {
    struct tl_recording *recording = TL_NEW(struct tl_recording);
    recording->options = *options;
    recording->hooks = options->hooks;
    recording->compressor = tl_compressor_new();
    recording->start = tl_clock_calibrate(options->clock);
    if (options->flight)
        recording->flight =
            tl_flight_new(options->flight, options->path, options->clock, recording->start, options->tell);
    const struct tl_writer_outlet *outlet = recording->flight ? tl_flight_outlet(recording->flight) : NULL;
    recording->writer = tl_writer_new(&(struct tl_writer_options){.fd = options->fd,
                                                                  .outlet = outlet,
                                                                  .compress = tl_compress,
                                                                  .compress_context = recording->compressor,
                                                                  .clock = options->clock,
                                                                  .start = recording->start});
    recording->sink = tl_sink_new(recording->writer, options->clock, recording->start);
    recording->catalog = tl_sink_lock(recording->sink);
    recording->thread_table = tl_sink_thread_table(recording->sink);
    if (options->is_running)
        enter_running_processes(recording);
    else
        enter_program(recording);
    if (options->budget_percent > 0)
        recording->budget = tl_budget_new(options->view, options->clock, options->budget_percent);
    recording->options.files = tl_mapped_files_new();
    recording->options.start = recording->start;
    recording->options.event_cost = tl_budget_event_cost(recording->budget);
    start_collector(recording);
    tl_write_command(recording->writer, options->command);
    TL_EACH (wanted, &options->values->wanted)
        if (wanted->is_frame) tl_write_metadata(recording->writer, "frame", wanted->expression.function);
    if (recording->budget) tl_write_metadata(recording->writer, "budget", "given");
    tl_write_event_cost(recording->writer, options->clock);
    write_news(recording);
    tl_sink_progress(recording->sink, (struct tl_progress_record){.source = TL_SOURCE_CALLS});
    tl_writer_flush(recording->writer);
    recording->error = tl_writer_error(recording->writer);
    tl_sink_unlock(recording->sink);
    start_sources(recording);
    return recording;
}

const char *tl_recording_refusal(const struct tl_recording *recording) {
    return *recording->context.error.message ? recording->context.error.message : NULL;
}

static void request_save(struct tl_recording *recording, uint64_t time) {
    for (size_t i = 0; sources[i]; i++)
        if (recording->source_states[i] && sources[i]->before_saving)
            sources[i]->before_saving(recording->source_states[i], time);
    tl_flight_request(recording->flight, time);
}

static void pass_on_save_request(struct tl_recording *recording) {
    if (recording->flight && recording->save_wanted) request_save(recording, recording->save_wanted - 1);
    recording->save_wanted = 0;
}

void tl_recording_request_save(struct tl_recording *recording) {
    if (!recording->flight) return;
    tl_sink_lock(recording->sink);
    request_save(recording, tl_clock_read(recording->options.clock) - recording->start.ticks);
    tl_sink_unlock(recording->sink);
}

static void forget_entry(void *flight, const struct tl_thread_table_entry *entry) {
    if (entry->id) tl_flight_forget(flight, entry);
}

/* Sources lag behind each other, so processes and threads that have ended stay for a while. */
static void prune(struct tl_recording *recording) {
    if (tl_monotonic_ns() - recording->pruned_ns < PRUNE_INTERVAL_NS) return;
    recording->pruned_ns = tl_monotonic_ns();
    uint64_t ago_ns = TL_MIN(recording->pruned_ns, LONGEST_LAG_NS);
    tl_collector_prune(recording->collector);
    tl_thread_table_prune(recording->thread_table,
                          &(struct tl_pruning){tl_sink_ticks(recording->sink, recording->pruned_ns),
                                               tl_sink_ticks(recording->sink, recording->pruned_ns - ago_ns),
                                               forget_entry, recording->flight});
}

void tl_recording_step(struct tl_recording *recording) {
    for (size_t i = 0; sources[i]; i++)
        if (recording->source_states[i] && sources[i]->step) sources[i]->step(recording->source_states[i]);
    tl_sink_lock(recording->sink);
    uint64_t drained = tl_collector_drain(recording->collector);
    tl_sink_progress(recording->sink, (struct tl_progress_record){TL_SOURCE_CALLS, .until = drained});
    if (recording->budget) tl_budget_enforce(recording->budget, note_switched_off, recording);
    pass_on_save_request(recording);
    uint64_t interval_ns = recording->options.is_watched ? WATCHED_FLUSH_INTERVAL_NS : FLUSH_INTERVAL_NS;
    if (recording->flight) interval_ns = tl_flight_flush_interval_ns(recording->flight);
    if (tl_monotonic_ns() - recording->flushed_ns >= interval_ns) {
        write_news(recording);
        tl_collector_flush(recording->collector);
        if (recording->flight) {
            prune(recording);
            tl_flight_step(recording->flight);
        }
    }
    recording->error = tl_writer_error(recording->writer);
    tl_sink_unlock(recording->sink);
}

void tl_recording_warn(struct tl_recording *recording, const char *text) {
    tl_sink_lock(recording->sink);
    warn(recording, text);
    tl_sink_unlock(recording->sink);
}

void tl_recording_before_reaping(struct tl_recording *recording, uint32_t pid) {
    for (size_t i = 0; sources[i]; i++)
        if (recording->source_states[i] && sources[i]->before_reaping)
            sources[i]->before_reaping(recording->source_states[i], pid);
}

int tl_recording_error(const struct tl_recording *recording) {
    return recording->error;
}

/* Warns with a sentence that begins with the count. Does nothing if the count is 0. */
static void warn_of_count(struct tl_recording *recording, uint32_t count, const char *noun,
                          const char *rest) {
    char *text = tl_format("%u %s%s %s", count, noun, count == 1 ? "" : "s", rest);
    if (count) warn(recording, text);
    tl_free(text);
}

static void warn_of_unhooked(struct tl_recording *recording, uint32_t count, const char *noun,
                             const char *cause) {
    const char *lacking = recording->options.only_waits ? "waits" : "hooks";
    char *rest = tl_format("ran without %s%s, %s",
                           tl_perf_is_refused(recording->options.perf) ? "samples or " : "", lacking, cause);
    warn_of_count(recording, count, noun, rest);
    tl_free(rest);
}

static void warn_of_sandbox(struct tl_recording *recording) {
    const char *call = tl_sandbox_kills(TL_FOR_GUESTS);
    if (!call) return;
    char *text =
        tl_format("there are no hooks or zones, as the seccomp filter would kill the program for %s", call);
    warn(recording, text);
    tl_free(text);
}

static void give_arenas_warnings(struct tl_recording *recording) {
    const struct tl_arena_view *view = recording->options.view;
    const struct tl_arena *arena = view->arena;
    warn_of_sandbox(recording);
    tl_runtimes_review(recording->options.runtimes, tl_arena_need(view, TL_PIECE_RUNTIME_TABLE), warn,
                       recording);
    warn_of_count(recording, arena->programs_without_counter, "program",
                  "switched the cycle counter off, so each later event cost a system call");
    for (enum tl_slow_path path = 0; path < TL_SLOW_PATHS; path++)
        if (arena->slow_paths & 1U << path) warn(recording, tl_slow_path_warning(path));
    if (!recording->hooks) return;
    bool follows_exec = !recording->options.is_running;
    int32_t unreached = (int32_t)(arena->programs_expected - (follows_exec ? arena->programs_started : 0));
    warn_of_unhooked(recording, (uint32_t)TL_MAX(unreached, 0), "program",
                     !follows_exec ? "as attaching does not follow a descendant through exec"
                                   : "as happens to one that is static, setuid, run as another user, under a "
                                     "new seccomp filter, or started by Go with an environment of its own");
    warn_of_unhooked(recording, arena->programs_with_shadow_stacks, "program",
                     "which a shadow stack would not allow");
    warn_of_unhooked(recording, arena->plans_missed, "module",
                     "as the agent could not get or apply a patch plan");
    warn_of_count(recording, arena->programs_with_unread_filters, "program",
                  "installed a seccomp filter that could not be read, so later threads, children and "
                  "libraries are missing");
    if (recording->options.is_static && recording->thread_table->last_process_id > arena->programs_expected)
        warn(recording,
             "the program is static; if it is stripped too, the programs that it ran had no hooks");
}

static void give_warnings(struct tl_recording *recording, bool trusts_arena) {
    if (recording->flight) tl_flight_each_warning(recording->flight, warn, recording);
    if (trusts_arena) give_arenas_warnings(recording);
    if (recording->hooks && tl_filter_wants_any(recording->options.filter))
        tl_hooks_each_warning(recording->hooks, warn, recording);
}

static struct tl_collector_summary stop_sources(struct tl_recording *recording) {
    tl_arena_stop(recording->options.view);
    tl_sink_lock(recording->sink);
    struct tl_collector_summary collected = tl_collector_close(recording->collector);
    pass_on_save_request(recording);
    write_news(recording); /* now, since naming the last samples is no part of the recording's length */
    tl_sink_unlock(recording->sink);
    for (size_t i = TL_COUNT(sources) - 1; i--;)
        if (recording->source_states[i]) sources[i]->stop(recording->source_states[i]);
    if (!recording->hooks) return collected;
    tl_hooks_stop(recording->hooks);
    tl_hooks_write_refusals(recording->hooks, recording->catalog);
    return collected;
}

static void free_recording(struct tl_recording *recording) {
    if (recording->hooks) tl_hooks_free(recording->hooks);
    tl_perf_close(recording->options.perf);
    tl_mapped_files_free(recording->options.files);
    tl_budget_free(recording->budget);
    tl_sink_free(recording->sink);
    tl_writer_free(recording->writer);
    tl_flight_free(recording->flight);
    tl_compressor_free(recording->compressor);
    tl_free(recording);
}

struct tl_recording_summary tl_recording_finish(struct tl_recording *recording) {
    struct tl_collector_summary collected = stop_sources(recording);
    struct tl_recording_summary summary = {.lost_events = collected.lost_events};
    summary.duration_ns = recording->flushed_ns - recording->start.monotonic_ns;
    if (!tl_writer_error(recording->writer)) {
        give_warnings(recording, !collected.distrusts_arena);
        tl_sink_tell_warnings(recording->sink, recording->options.tell);
    }
    tl_sink_complete(recording->sink);
    summary.error = tl_writer_finish(recording->writer);
    summary.bytes = tl_writer_size(recording->writer);
    if (recording->flight && !summary.error)
        summary.error = tl_flight_finish(recording->flight, &summary.bytes);
    free_recording(recording);
    return summary;
}

void tl_recording_cancel(struct tl_recording *recording) {
    stop_sources(recording);
    free_recording(recording);
}
