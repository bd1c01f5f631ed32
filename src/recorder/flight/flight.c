#include "recorder/flight/flight.h"

#include "code/symbols/nearest.h"
#include "core/base/text.h"
#include "core/capture/compression.h"
#include "recorder/flight/ended.h"
#include "recorder/flight/save.h"
#include "recorder/flight/span_monitor.h"

#include <pthread.h>
#include <time.h>

#define MS ((uint64_t)TL_NS_PER_MS)
#define AFTER_NS (100 * MS)          /* kept after a slow span */
#define LAG_NS (200 * MS)            /* a request for a save may arrive this long after its moment */
#define SLOW_SOURCE_NS (3000 * MS)   /* a save waits this long for a slow source; another save follows */
#define LONGEST_SPAN_NS (30000 * MS) /* the longest span that a trigger can keep whole */
#define NOTICE_NS (1000 * MS)        /* a busy machine may take this long to show the program's end */
#define SAVE_INTERVAL_NS (1000 * MS) /* the least time between two saves */
#define PATIENCE_NS (10000 * MS)     /* the user is told if a trigger's name has not appeared by then */

/* Causes of windows, beside the triggers' numbers. */
enum { REQUESTED = TL_MAX_TRIGGERS, ENDED };

struct tl_flight {
    const struct tl_flight_options *options;
    const char *path;
    void (*tell)(const char *text);
    struct tl_writer_options writing;
    struct tl_writer_outlet outlet;
    struct tl_clock_point now;
    struct tl_flight_store store;
    struct tl_flight_records records;
    struct tl_ended ended;
    struct tl_span_monitor monitor;
    uint64_t lost[TL_LOSS_CAUSES], fired[TL_MAX_TRIGGERS];
    struct tl_progress_record progress[TL_SOURCE_KINDS];
    unsigned sources;    /* a bit for each source that is in use */
    uint64_t last_heard; /* from the program */
    bool told_of_names;

    uint64_t unsaved_from,
        unsaved_until; /* the first and last ends of the windows that no save holds, or 0 */
    uint64_t next_save;
    bool is_saving;
    bool has_saved; /* only the saving thread uses it while that runs */
    pthread_t saver;
    struct tl_save save;
    int save_error;
};

static uint64_t elapsed(const struct tl_flight *flight) {
    return flight->now.ticks - flight->writing.start.ticks;
}

static uint64_t ticks_of(const struct tl_flight *flight, uint64_t ns) {
    uint64_t elapsed_ns = flight->now.monotonic_ns - flight->writing.start.monotonic_ns;
    __uint128_t ticks = elapsed_ns ? (__uint128_t)ns * elapsed(flight) / elapsed_ns : ns;
    return ticks < INT64_MAX ? (uint64_t)ticks : INT64_MAX;
}

static uint64_t before(const struct tl_flight *flight, uint64_t time, uint64_t ns) {
    return time - TL_MIN(time, ticks_of(flight, ns));
}

static void read_clock(struct tl_flight *flight) {
    flight->now = tl_clock_calibrate(flight->writing.clock);
    for (size_t i = 0; i < flight->options->trigger_count; i++)
        flight->monitor.limits[i] = ticks_of(flight, flight->options->triggers[i].limit_ns);
}

static void keep(struct tl_flight *flight, struct tl_kept_window window) {
    window.range.since = before(flight, window.range.since, flight->options->keep_ns);
    if (!tl_flight_store_add_window(&flight->store, window)) return;
    if (!flight->unsaved_from) flight->unsaved_from = window.range.until;
    flight->unsaved_until = TL_MAX(flight->unsaved_until, window.range.until);
}

static void fire(void *context, uint32_t trigger, uint64_t start, uint64_t duration) {
    struct tl_flight *flight = context;
    flight->fired[trigger]++;
    struct tl_time_range range = {start, start + duration + ticks_of(flight, AFTER_NS)};
    keep(flight, (struct tl_kept_window){
                     range, trigger, (double)duration / (double)TL_MAX(flight->monitor.limits[trigger], 1)});
}

/* The time from which --keep counts back. */
static uint64_t recent_end(const struct tl_flight *flight) {
    return TL_MIN(TL_MAX(flight->last_heard, before(flight, elapsed(flight), NOTICE_NS)), elapsed(flight));
}

/* Keeps what led up to `time`. That window outranks those of slow spans, and of earlier requests. */
static void keep_moment(struct tl_flight *flight, uint32_t cause, uint64_t time) {
    struct tl_time_range range = {TL_MIN(time, recent_end(flight)), time + 1};
    keep(flight, (struct tl_kept_window){range, cause, (double)time * (double)UINT64_MAX});
}

void tl_flight_request(struct tl_flight *flight, uint64_t ticks) {
    read_clock(flight);
    keep_moment(flight, REQUESTED, ticks);
}

static void take_record(void *context, enum tl_record_kind kind, const void *record) {
    struct tl_flight *flight = context;
    tl_span_monitor_record(&flight->monitor, kind, record);
    if (kind == TL_RECORD_CLOCK_POINT) {
        read_clock(flight);
    } else if (kind == TL_RECORD_LOSS) {
        const struct tl_loss_record *loss = record;
        flight->lost[loss->cause] += loss->events;
        struct tl_chunk_entry entry = {0,          TL_HELD_LOSS, 0, sizeof *loss, loss->thread,
                                       loss->time, loss->time};
        tl_flight_store_add(&flight->store, &entry, loss, false);
    } else if (kind == TL_RECORD_GAP) {
        const struct tl_gap_record *gap = record;
        struct tl_chunk_entry entry = {
            .kind = TL_HELD_GAP, .size = sizeof *gap, .first = gap->since, .last = gap->until};
        tl_flight_store_add(&flight->store, &entry, gap, false);
    } else if (kind == TL_RECORD_PROGRESS) {
        const struct tl_progress_record *progress = record;
        flight->progress[progress->source] = *progress;
        flight->sources |= 1U << progress->source;
    } else {
        tl_flight_records_add(&flight->records, kind, record);
    }
}

static void see_event(void *context, const struct tl_event *event) {
    tl_span_monitor_event(&((struct tl_flight *)context)->monitor, event);
}

static void take_chunk(void *context, const struct tl_chunk_entry *entry, const void *payload) {
    struct tl_flight *flight = context;
    bool is_open = entry->kind == TL_CHUNK_SPANS && tl_span_monitor_spans(&flight->monitor, entry, payload);
    tl_flight_store_add(&flight->store, entry, payload, is_open);
    if (entry->kind != TL_CHUNK_EVENTS + TL_EVENT_COUNTER)
        flight->last_heard = TL_MAX(flight->last_heard, entry->last);
}

struct tl_flight *tl_flight_new(const struct tl_flight_options *options, const char *path,
                                enum tl_clock clock, struct tl_clock_point start,
                                void (*tell)(const char *text)) {
    struct timespec calendar;
    clock_gettime(CLOCK_REALTIME, &calendar);
    uint64_t unix_ns = (uint64_t)calendar.tv_sec * TL_NS_PER_S + (uint64_t)calendar.tv_nsec;
    struct tl_flight *flight = TL_NEW(struct tl_flight);
    *flight = (struct tl_flight){
        .options = options,
        .path = path,
        .tell = tell,
        .writing = {.clock = clock, .start = start, .start_unix_ns = unix_ns},
        .outlet = {take_record, see_event, take_chunk, flight},
        .monitor = {.options = options,
                    .decompress = {tl_decompress, tl_compressor_new()},
                    .fire = fire,
                    .context = flight},
    };
    read_clock(flight);
    return flight;
}

const struct tl_writer_outlet *tl_flight_outlet(struct tl_flight *flight) {
    return &flight->outlet;
}

uint64_t tl_flight_flush_interval_ns(const struct tl_flight *flight) {
    return TL_MIN(TL_MAX(flight->options->keep_ns / 8, 20 * MS), 500 * MS);
}

static void need_for_totals(const struct tl_flight *flight, struct tl_map *needed) {
    tl_need_record(needed, TL_RECORD_THREAD, 1);
    TL_EACH (row, &flight->monitor.spans.rows) tl_need_record(needed, TL_RECORD_THREAD, row->max_thread);
    TL_EACH (series, &flight->monitor.frames.series) tl_need_record(needed, TL_RECORD_THREAD, series->thread);
}

static void put_totals(struct tl_flight *flight, const struct tl_span_sums *open) {
    struct tl_save *save = &flight->save;
    struct tl_run_totals totals = {
        .kept = save->kept, .spans = flight->monitor.spans, .frames = flight->monitor.frames};
    for (size_t i = 0; i < flight->options->trigger_count; i++) {
        TL_PUSH(&totals.triggers,
                (struct tl_trigger_count){flight->options->triggers[i].text, flight->fired[i], 0});
        TL_EACH (window, &flight->store.windows) TL_LAST(&totals.triggers).kept += window->cause == i;
    }
    tl_put_run_totals(&save->totals, &totals, open);
    TL_RELEASE(&totals.triggers);
    need_for_totals(flight, &save->needed);
}

static void prepare_save(struct tl_flight *flight) {
    struct tl_save *save = &flight->save;
    *save = (struct tl_save){
        .path = flight->path, .is_first = !flight->has_saved, .writing = flight->writing, .now = flight->now};
    save->kept = tl_flight_store_ranges(&flight->store, elapsed(flight));
    memcpy(save->lost, flight->lost, sizeof save->lost);
    tl_put(&save->records, flight->records.bytes.bytes, flight->records.bytes.size);
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        if (flight->sources & 1U << source)
            tl_put_record(&save->records, TL_RECORD_PROGRESS, &flight->progress[source]);
    struct tl_span_sums open = {0};
    TL_EACH (item, &flight->store.chunks) {
        struct tl_held_chunk *chunk = *item;
        if (chunk->is_open)
            tl_span_monitor_sum_open(&flight->monitor, &chunk->entry, chunk->payload, elapsed(flight), &open);
        if (!tl_held_chunk_overlaps(chunk, &save->kept)) continue;
        chunk->holders++;
        TL_PUSH(&save->chunks, chunk);
    }
    put_totals(flight, &open);
    tl_span_sums_release(&open);
}

static void *write_save(void *context) {
    struct tl_flight *flight = context;
    flight->save_error = tl_save_write(&flight->save);
    flight->has_saved |= !flight->save_error;
    return NULL;
}

/* After a failure the windows stay, so the next save holds them. */
static void end_save(struct tl_flight *flight) {
    char *text = flight->save_error ? tl_format("cannot save %s: %s; recording goes on", flight->path,
                                                strerror(-flight->save_error))
                                    : tl_format("saved %s; recording goes on", flight->path);
    flight->tell(text);
    tl_free(text);
    tl_save_release(&flight->save);
    flight->is_saving = false;
}

/* The time up to which every source has delivered. */
static uint64_t settled_until(const struct tl_flight *flight) {
    uint64_t settled = elapsed(flight);
    for (enum tl_source_kind source = 0; source < TL_SOURCE_KINDS; source++)
        if (flight->sources & 1U << source) settled = TL_MIN(settled, flight->progress[source].until);
    return settled;
}

static void save_if_due(struct tl_flight *flight) {
    if (flight->is_saving && !pthread_tryjoin_np(flight->saver, NULL)) end_save(flight);
    if (flight->is_saving || !flight->unsaved_from || elapsed(flight) < flight->next_save) return;
    uint64_t settled = settled_until(flight);
    bool is_overdue =
        before(flight, elapsed(flight), SLOW_SOURCE_NS) > TL_MAX(flight->unsaved_from, flight->next_save);
    if (settled < flight->unsaved_from && !is_overdue) return;
    flight->unsaved_from = flight->unsaved_until > settled ? flight->unsaved_until : 0;
    flight->next_save = elapsed(flight) + ticks_of(flight, SAVE_INTERVAL_NS);
    prepare_save(flight);
    flight->save_error = 0;
    int code = pthread_create(&flight->saver, NULL, write_save, flight);
    flight->is_saving = true;
    if (!code) return;
    flight->save_error = -code;
    end_save(flight);
}

static char *describe_absence(const struct tl_flight *flight, const struct tl_trigger *trigger) {
    if (tl_trigger_names(trigger, "frame"))
        return tl_strdup("no frame has appeared; frames come from --frame NAME or TL_FRAME_MARK");
    char *name = tl_format("%.*s", (int)trigger->name_size, trigger->text);
    struct tl_nearest nearest = {.wanted = name};
    tl_nearest_offer(&nearest, "frame");
    union tl_record record;
    struct tl_cursor in = tl_cursor_over(flight->records.bytes.bytes, flight->records.bytes.size);
    for (enum tl_record_kind kind; (kind = tl_take_record(&in, &record));)
        if (kind == TL_RECORD_SITE && record.site.kind != TL_SITE_LABEL)
            tl_nearest_offer(&nearest, record.site.name);
    char *hint = tl_nearest_finish(&nearest);
    char *text =
        tl_format("no span named '%s' has appeared (a function needs its -f '%s')%s", name, name, hint);
    tl_free(hint);
    tl_free(name);
    return text;
}

static void warn_of_absent_names(const struct tl_flight *flight,
                                 void (*warn)(void *context, const char *text), void *context) {
    for (size_t i = 0; i < flight->options->trigger_count; i++) {
        if (flight->monitor.appeared & 1U << i) continue;
        char *reason = describe_absence(flight, &flight->options->triggers[i]);
        char *text = tl_format("--trigger '%s': %s", flight->options->triggers[i].text, reason);
        warn(context, text);
        tl_free(text);
        tl_free(reason);
    }
}

static void tell_now(void *context, const char *text) {
    ((const struct tl_flight *)context)->tell(text);
}

void tl_flight_forget(struct tl_flight *flight, const struct tl_thread_table_entry *entry) {
    /* A mark may be given a start from before its thread's. */
    struct tl_time_range life = {before(flight, entry->start, LONGEST_SPAN_NS), entry->known_ended_at};
    TL_PUSH(&flight->ended.members,
            (struct tl_ended_member){entry->process ? TL_RECORD_THREAD : TL_RECORD_PROCESS, entry->id, life});
    if (entry->process) tl_span_monitor_forget(&flight->monitor, entry->id);
}

static void sweep(struct tl_flight *flight, uint64_t horizon) {
    struct tl_map needed = {0};
    need_for_totals(flight, &needed);
    tl_ended_sweep(&flight->ended, &flight->records, &flight->store,
                   TL_MIN(horizon, flight->store.whole_since), &needed);
    tl_map_release(&needed);
}

void tl_flight_step(struct tl_flight *flight) {
    read_clock(flight);
    uint64_t held_ns = flight->options->keep_ns + (flight->options->trigger_count ? LONGEST_SPAN_NS : LAG_NS);
    uint64_t horizon = before(flight, recent_end(flight), held_ns);
    tl_flight_store_expire(&flight->store, horizon);
    if (tl_ended_wants_sweep(&flight->ended)) sweep(flight, horizon);
    save_if_due(flight);
    if (flight->told_of_names || elapsed(flight) < ticks_of(flight, PATIENCE_NS)) return;
    flight->told_of_names = true;
    warn_of_absent_names(flight, tell_now, flight);
}

void tl_flight_each_warning(const struct tl_flight *flight, void (*warn)(void *context, const char *text),
                            void *context) {
    warn_of_absent_names(flight, warn, context);
    if (!flight->store.overflowed || flight->options->trigger_count) return;
    char *text = tl_format("the time given to --keep took more than %d MiB, so less was kept; hook fewer "
                           "functions, or add --budget 10",
                           TL_RECENT_BYTES >> 20);
    warn(context, text);
    tl_free(text);
}

static void wait_for_save(struct tl_flight *flight) {
    if (!flight->is_saving) return;
    pthread_join(flight->saver, NULL);
    tl_save_release(&flight->save);
    flight->is_saving = false;
}

int tl_flight_finish(struct tl_flight *flight, uint64_t *size) {
    wait_for_save(flight);
    if (!flight->options->trigger_count) keep_moment(flight, ENDED, elapsed(flight));
    tl_flight_store_expire(&flight->store, 0);
    prepare_save(flight);
    int result = tl_save_write(&flight->save);
    *size = flight->save.size;
    tl_save_release(&flight->save);
    return result;
}

void tl_flight_free(struct tl_flight *flight) {
    if (!flight) return;
    wait_for_save(flight);
    tl_compressor_free(flight->monitor.decompress.context);
    tl_span_monitor_release(&flight->monitor);
    tl_flight_store_release(&flight->store);
    tl_buffer_release(&flight->records.bytes);
    TL_RELEASE(&flight->ended.members);
    tl_free(flight);
}
