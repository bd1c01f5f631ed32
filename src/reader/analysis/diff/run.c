#include "reader/analysis/diff/run.h"

#include "core/base/text.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "core/totals/run_totals.h"
#include "reader/analysis/memory/heap_sites.h"
#include "reader/analysis/spans/frame_series.h"
#include "reader/analysis/spans/span_stats.h"
#include "reader/analysis/stacks/cpu_time.h"
#include "reader/analysis/stacks/hot_spots.h"

#include <ctype.h>
#include <math.h>

enum { START_NS = 8000000, USUAL_PERIOD_NS = 1000000 };
static const double SAMPLE_SIGMAS = 2.5;

struct reading {
    struct tl_diff_run *run;
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    struct tl_stack_functions functions;
    struct tl_intern places[TL_MEASURES];
    TL_ARRAY(struct tl_diff_durations) durations[TL_MEASURES]; /* parallel to the rows of the two medians */
};

struct tl_key tl_diff_key(const struct tl_diff_identity *identity, unsigned parts) {
    /* Line numbers change with every edit, so they are left out. */
    size_t file_size = parts & TL_WITH_FILE ? strcspn(identity->file, ":") : 0;
    return (struct tl_key){{identity->kind, identity->is_sum},
                           {tl_key_text(identity->name),
                            tl_key_text(parts & TL_WITH_SYMBOL ? identity->symbol : ""),
                            tl_key_text(parts & TL_WITH_MODULE ? identity->module : ""),
                            tl_key_bytes(identity->file, file_size)}};
}

static const char *keep(struct tl_diff_run *run, const char *text) {
    if (!*text) return "";
    TL_PUSH(&run->texts, tl_strdup(text));
    return TL_LAST(&run->texts);
}

static size_t place_of(struct reading *reading, enum tl_measure measure, struct tl_diff_identity identity) {
    struct tl_diff_run *run = reading->run;
    size_t place = tl_intern(&reading->places[measure], tl_diff_key(&identity, TL_WITH_ALL)) - 1;
    if (place < run->rows[measure].count) return place;
    const char **texts[] = {&identity.name, &identity.symbol, &identity.module, &identity.file};
    for (size_t i = 0; i < TL_COUNT(texts); i++) *texts[i] = keep(run, *texts[i]);
    TL_PUSH(&run->rows[measure], (struct tl_run_row){identity, {.seen = true}});
    return place;
}

/* The sum shows what new rows cost, and what many small ones add up to. */
static void add_with_sum(struct reading *reading, enum tl_measure measure, struct tl_diff_identity identity,
                         struct tl_weight weight, bool partial) {
    const struct tl_diff_identity identities[] = {identity, {"[all]", "", "", "", .is_sum = true}};
    for (size_t i = 0; i < TL_COUNT(identities); i++) {
        size_t place = place_of(reading, measure, identities[i]);
        struct tl_diff_figure *figure = &reading->run->rows[measure].items[place].figure;
        figure->value += (double)weight.amount;
        figure->low = figure->high = figure->value;
        figure->count += (double)weight.count;
        figure->partial |= partial;
    }
}

static void add_durations(struct reading *reading, enum tl_measure median, struct tl_diff_identity identity,
                          const struct tl_site_stats *stats) {
    size_t place = place_of(reading, median, identity);
    reading->run->is_timed = true;
    TL_EXTEND(&reading->durations[median], place + 1);
    struct tl_diff_durations *durations = &reading->durations[median].items[place];
    const struct tl_map *counts = &stats->durations.counts;
    for (size_t i = 0; i < counts->capacity; i++) {
        uint32_t bucket = (uint32_t)counts->entries[i].key;
        uint64_t count = counts->entries[i].value;
        if (!count) continue;
        tl_histogram_add(&durations->ticks, bucket, count);
        /* The site's total counts recursive calls only once, so sum the histogram instead. */
        durations->finished_ns +=
            count * TL_MIN(tl_capture_ns(reading->capture, tl_bucket_middle(bucket)), stats->max_ns);
    }
    durations->max_ns = TL_MAX(durations->max_ns, stats->max_ns);
    durations->sums.seen = true;
    durations->sums.partial |= stats->partial;
    durations->sums.count += (double)stats->calls;
    durations->sums.total_ns += (double)stats->total_ns;
    durations->sums.self_ns += (double)stats->self_ns;
}

static void finish_durations(struct reading *reading, enum tl_measure median) {
    struct tl_diff_run *run = reading->run;
    for (size_t place = 0; place < reading->durations[median].count; place++) {
        struct tl_diff_durations *durations = &reading->durations[median].items[place];
        struct tl_run_row *row = &run->rows[median].items[place];
        struct tl_diff_figure figures[TL_DURATION_MEASURES];
        tl_diff_describe_durations(run, reading->capture, durations, figures);
        row->figure = figures[0];
        for (size_t i = 1; i < TL_DURATION_MEASURES; i++)
            if (figures[i].seen)
                TL_PUSH(&run->rows[median + i], (struct tl_run_row){row->identity, figures[i]});
        tl_histogram_release(&durations->ticks);
    }
    TL_RELEASE(&reading->durations[median]);
}

static void read_spans(struct reading *reading) {
    struct tl_span_stats stats = tl_span_stats_of(reading->capture, reading->selection);
    reading->run->paused_ns = (double)stats.paused_ns;
    TL_EACH (figures, &stats.sites) {
        const struct tl_site *site = tl_capture_site(reading->capture, figures->site);
        struct tl_diff_identity identity = {site->name, site->symbol,
                                            tl_capture_module(reading->capture, site->module)->name,
                                            tl_basename(site->file), .kind = site->kind};
        add_durations(reading, TL_MEDIAN, identity, figures);
    }
    tl_span_stats_release(&stats);
    finish_durations(reading, TL_MEDIAN);
}

/* Threads cannot be matched between runs, so the frames of one name are one row. */
static void read_frames(struct reading *reading) {
    struct tl_frame_stats stats = tl_frame_stats_of(reading->capture, reading->selection);
    TL_EACH (series, &stats.series) {
        uint64_t total_ns = tl_capture_ns(reading->capture, series->total);
        const char *name = tl_capture_site(reading->capture, series->site)->name;
        add_durations(
            reading, TL_FRAME_MEDIAN, (struct tl_diff_identity){name, "", "", "", .is_sum = true},
            &(struct tl_site_stats){.calls = series->durations.count,
                                    .total_ns = total_ns,
                                    .self_ns = total_ns,
                                    .durations = series->durations,
                                    .max_ns = tl_capture_ns(reading->capture, series->slowest->duration)});
    }
    tl_frame_stats_release(&stats);
    finish_durations(reading, TL_FRAME_MEDIAN);
}

static struct tl_diff_identity function_identity(const struct reading *reading, uint32_t index) {
    const struct tl_stack_function *function = &reading->functions.functions.items[index];
    /* With debug information, a stack frame's symbol may be where it was declared, as in file.c:12. */
    const char *colon = strrchr(function->symbol, ':');
    bool is_place = colon && isdigit((unsigned char)colon[1]);
    bool is_kernel = index == TL_FUNCTION_UNSAMPLED || (function->flags & TL_STACK_FRAME_KERNEL);
    return (struct tl_diff_identity){function->name, is_place ? "" : function->symbol, function->module,
                                     is_place ? function->symbol : "", .is_kernel = is_kernel};
}

static void bound_samples(struct tl_run_row *row) {
    struct tl_diff_figure *figure = &row->figure;
    if (!figure->count) return;
    double period = figure->value / figure->count;
    if (row->identity.is_sum) {
        /* Chance decides where a sample falls. A timer decides how many there are. */
        figure->error = 1 / figure->count;
        figure->start_ns = START_NS;
        figure->low = figure->value - period - START_NS;
        figure->high = figure->value + period;
        return;
    }
    /* The root of a count of random events has a standard deviation of a half. */
    figure->error = 1 / sqrt(figure->count);
    figure->low = period * pow(fmax(sqrt(figure->count) - SAMPLE_SIGMAS / 2, 0), 2);
    figure->high = period * pow(sqrt(figure->count + 1) + SAMPLE_SIGMAS / 2, 2);
}

static void read_samples(struct reading *reading) {
    struct tl_diff_run *run = reading->run;
    struct tl_samples samples = tl_samples_of(reading->capture, reading->selection);
    if (!samples.timed)
        tl_warn(&run->warnings, "it does not say how often it sampled; each sample is counted as 1 ms");
    uint64_t unit_ns = samples.timed ? 1 : USUAL_PERIOD_NS;
    struct tl_weight sum = samples.weights.sum;
    struct tl_tree tree = tl_stack_tree_of(&samples.weights, &reading->functions, TL_FOLD_RECURSION);
    struct tl_hot_functions hot = tl_hot_functions_of(&tree);
    TL_EACH (function, &hot.functions)
        if (samples.count)
            add_with_sum(reading, TL_CPU_TIME, function_identity(reading, function->function),
                         (struct tl_weight){function->self.count, function->self.amount * unit_ns},
                         run->is_partial);
    TL_EACH (row, &run->rows[TL_CPU_TIME]) bound_samples(row);
    TL_RELEASE(&hot.functions);
    tl_tree_release(&tree);
    tl_stack_weights_release(&samples.weights);

    run->cpu_ns = (double)(sum.amount * unit_ns);
    if (sum.count) run->period_ns = run->cpu_ns / (double)sum.count;
    run->is_timed = sum.count;
}

/* A wait for a CPU after a wake is no preemption here. It mostly ends an idle wait and lengthens no call, and
 * runs that were recorded without waits must compare alike. */
static void read_switches(struct reading *reading) {
    struct tl_diff_run *run = reading->run;
    struct tl_selection touched = *reading->selection;
    touched.overlapping = true;
    struct tl_event_walk *walk = tl_event_walk_new(reading->capture, &touched, TL_EVENT_BIT(TL_EVENT_SWITCH));
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        run->is_timed |= event->off_cpu.reason == TL_SWITCH_BLOCKED;
        if (event->off_cpu.reason != TL_SWITCH_PREEMPTED) continue;
        run->preempted_ns += (double)tl_off_cpu_ns(reading->capture, &touched, event);
        run->preemptions++;
    }
    tl_event_walk_free(walk);
}

static void read_heap(struct reading *reading) {
    struct tl_heap_use use = tl_heap_use_of(reading->capture, reading->selection);
    tl_heap_sites sites = tl_heap_sites_of(&use, &reading->functions);
    bool partial = reading->run->is_partial;
    TL_EACH (site, &sites) {
        if (site->kind == TL_MEMORY_MAPPED) continue;
        struct tl_diff_identity identity = function_identity(reading, site->function);
        identity.kind = site->kind;
        identity.is_kernel = false;
        if (site->type) identity.name = tl_capture_site(reading->capture, site->type)->name;
        struct tl_weight allocated = site->figures.allocated, leaked = site->figures.leaked;
        tl_weight_add(&leaked, site->figures.unknown);
        add_with_sum(reading, TL_BYTES, identity, allocated, partial);
        add_with_sum(reading, TL_BLOCKS, identity, (struct tl_weight){allocated.count, allocated.count},
                     partial);
        add_with_sum(reading, TL_LEAKED, identity, leaked, partial || site->figures.unknown.count);
    }
    TL_RELEASE(&sites);
    TL_RELEASE(&use.tallies);
}

/* The elapsed time shows a wait that no span or frame covers. It counts from the first span, as placing hooks
 * takes a while. */
static void read_elapsed(struct reading *reading) {
    struct tl_diff_run *run = reading->run;
    uint64_t length = tl_capture_length(reading->capture), first = length;
    struct tl_chunk_run chunks = tl_capture_chunks(reading->capture, TL_CHUNK_SPANS);
    for (const struct tl_chunk *chunk = chunks.begin; chunk < chunks.end; chunk++)
        first = TL_MIN(first, chunk->entry.first);
    double ns = (double)tl_capture_ns(reading->capture, first < length ? length - first : length);
    TL_PUSH(&run->rows[TL_WHOLE_RUN], (struct tl_run_row){{"elapsed time", "", "", "", .is_sum = true},
                                                          {.seen = true,
                                                           .value = ns,
                                                           .count = 1,
                                                           .total_ns = ns,
                                                           .start_ns = START_NS,
                                                           .low = ns - run->paused_ns - START_NS,
                                                           .high = ns,
                                                           .waiting = tl_diff_waiting(run, ns)}});
}

struct tl_diff_run tl_diff_run_of(const struct tl_capture *capture, const struct tl_selection *selection) {
    struct tl_run_totals totals;
    bool is_excerpt = tl_run_totals_read(capture, &totals);
    if (is_excerpt) tl_run_totals_release(&totals);
    const char *command = tl_capture_metadata(capture, "command");
    struct tl_diff_run run = {.command = command ? tl_strdup(command) : NULL,
                              .is_partial =
                                  is_excerpt || !tl_capture_is_complete(capture) || tl_lost_events(capture)};
    struct reading reading = {&run, capture, selection, .functions = tl_stack_functions_new(capture)};
    read_samples(&reading);
    read_switches(&reading);
    read_spans(&reading);
    read_frames(&reading);
    read_heap(&reading);
    run.is_damaged = !tl_capture_is_complete(capture);
    if (command && run.is_timed && !is_excerpt && !run.is_damaged) read_elapsed(&reading);
    tl_stack_functions_release(&reading.functions);
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++)
        tl_intern_release(&reading.places[measure]);
    tl_warn_about_capture(&run.warnings, capture);
    tl_warn_about_flight(&run.warnings, capture);
    return run;
}

void tl_diff_run_release(struct tl_diff_run *run) {
    for (enum tl_measure measure = 0; measure < TL_MEASURES; measure++) TL_RELEASE(&run->rows[measure]);
    TL_EACH (text, &run->texts) tl_free(*text);
    TL_RELEASE(&run->texts);
    tl_warnings_release(&run->warnings);
    tl_free(run->command);
}
