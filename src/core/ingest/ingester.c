#include "core/ingest/ingester.h"

#include "core/base/text.h"
#include "core/ingest/call_queue.h"
#include "core/ingest/tasks.h"
#include "core/ingest/unfinished.h"

#include <inttypes.h>
#include <string.h>
#include <tickline/api.h>

static void set_kind(struct tl_site *site, tickline_site_kind kind) {
    static const enum tl_label_use uses[] = {[TICKLINE_SITE_INSTANT] = TL_LABEL_INSTANT,
                                             [TICKLINE_SITE_VALUE] = TL_LABEL_VALUE,
                                             [TICKLINE_SITE_COUNTER] = TL_LABEL_COUNTER,
                                             [TICKLINE_SITE_FRAME] = TL_LABEL_FRAME};
    site->kind = kind == TICKLINE_SITE_ZONE   ? TL_SITE_ZONE
                 : kind == TICKLINE_SITE_MARK ? TL_SITE_MARK
                                              : TL_SITE_LABEL;
    if (kind == TICKLINE_SITE_METHOD) site->kind = TL_SITE_METHOD;
    site->use = kind < TL_COUNT(uses) ? uses[kind] : TL_LABEL_OTHER;
}

static uint32_t resolve_site(void *context, uint32_t number) {
    struct tl_ingester *ingester = context;
    const struct tl_ingester_options *options = &ingester->options;
    if (number < TL_FIRST_GUEST_SITE)
        return options->resolve_hook ? options->resolve_hook(options->context, number) : 0;
    struct tl_shared_site_copy copy;
    if (!options->read_site(options->site_context, number, &copy)) return 0;
    struct tl_site site = {
        .name = copy.name, .file = copy.file, .line = copy.site.line, .colour = copy.site.colour};
    site.status = copy.site.status + 1U;
    set_kind(&site, copy.site.kind);
    struct tl_shared_site_copy parent;
    if (copy.site.parent && options->read_site(options->site_context, copy.site.parent, &parent) &&
        !parent.site.parent)
        site.parent = tl_source_site(&ingester->source, copy.site.parent);

    struct tl_key key = {{site.line, copy.site.kind, site.parent},
                         {tl_key_text(copy.name), tl_key_text(copy.file)}};
    site.id = (uint32_t)tl_intern_get(&ingester->sites, key);
    if (site.id) return site.id;
    site.id = ++options->catalog->last_site;
    tl_intern_set(&ingester->sites, key, site.id);
    tl_write_site(ingester->writer, &site);
    return site.id;
}

static void write_cost(void *context, struct tl_event *cost) {
    struct tl_ingester *ingester = context;
    enum tl_span_meter meter = (enum tl_span_meter)cost->value.id;
    uint32_t *label = &ingester->meter_labels[meter];
    if (!*label) {
        *label = ++ingester->options.catalog->last_site;
        tl_write_site(ingester->writer, &(struct tl_site){*label, TL_SITE_LABEL, tl_span_meter_name(meter),
                                                          .use = TL_LABEL_VALUE});
    }
    cost->value.site = *label;
    tl_write_event(ingester->writer, cost);
}

void tl_ingester_start(struct tl_ingester *ingester, const struct tl_ingester_options *options) {
    static const struct tl_ingest_listeners no_listeners;
    *ingester = (struct tl_ingester){.options = *options, .writer = options->catalog->writer};
    if (!options->listeners) ingester->options.listeners = &no_listeners;
    ingester->source = (struct tl_event_source){.origin = options->origin,
                                                .resolve_site = resolve_site,
                                                .write_cost = write_cost,
                                                .context = ingester};
}

static void warn_of_coroutines(const struct tl_event_source *source,
                               void (*warn)(void *context, const char *text), void *context) {
    if (source->unwatched_zones)
        warn(context, "some zones began in C++ coroutines whose suspensions could not be seen; their totals "
                      "are right, and "
                      "what they did meanwhile counts for the zone that resumed them");
    if (source->crossed_zones)
        warn(context, "zones were suspended by a context switch that could not be seen; their totals are "
                      "right, but not their "
                      "self times or nesting");
}

void tl_ingester_finish(struct tl_ingester *ingester, void (*warn)(void *context, const char *text),
                        void *context) {
    static const char *const faults[TL_FAULTS] = {
        [TL_FAULT_END_WITHOUT_BEGIN] = "a zone was ended with no begin",
        [TL_FAULT_NULL_NAME] = "a name was null, so the place in the source stands for it",
        [TL_FAULT_LONG_NAME] = "a name was longer than 1,024 bytes, and was cut",
        [TL_FAULT_LONG_DATA] = "a value or message was longer than 32,000 bytes, and was cut",
        [TL_FAULT_BAD_VALUE] = "a value or message was null or of no known type, and was left out",
        [TL_FAULT_BAD_TIMES] =
            "a zone or frame was given times that are not tickline_now's in order, and was left out",
        [TL_FAULT_TOO_MANY_SITES] =
            "there were too many names, so an event lost its own; put what varies in a value",
        [TL_FAULT_OTHER_VERSION] =
            "the program holds a copy of libtickline of another version, whose events are missing",
        [TL_FAULT_CONFINED_METER] =
            "the program installed a seccomp filter, so calls that ended later have no CPU or user time",
        [TL_FAULT_LEAVE_WITHOUT_ENTER] = "a method was left that had not been entered",
    };
    ingester->faults[TL_FAULT_LEAVE_WITHOUT_ENTER] += ingester->source.stray_leaves;
    for (size_t i = 0; i < TL_FAULTS; i++) {
        if (!ingester->faults[i]) continue;
        char *text = ingester->faults[i] == 1
                         ? tl_strdup(faults[i])
                         : tl_format("%s (%" PRIu64 " times)", faults[i], ingester->faults[i]);
        warn(context, text);
        tl_free(text);
    }
    warn_of_coroutines(&ingester->source, warn, context);
    tl_intern_release(&ingester->sites);
    tl_map_release(&ingester->explained);
    tl_free(ingester->source.sites);
    tl_map_release(&ingester->source.retired);
}

void tl_ingester_add_process(struct tl_ingester *ingester, struct tl_ingested_process *process,
                             struct tl_process_record record) {
    struct tl_thread_table *thread_table = ingester->options.thread_table;
    tl_thread_table_catch_up(thread_table, record.start);
    struct tl_thread_table_entry *entry = tl_thread_table_process(thread_table, record.pid, record.start);
    if (!entry || entry->has_spans)
        entry = tl_thread_table_add_process(thread_table, record.pid, record.parent_pid, record.start,
                                            record.name);
    /* A poll may have found the process first, and later than an exec that is still to be told of. */
    entry->start = TL_MIN(entry->start, record.start);
    entry->has_spans = entry->is_in_use = true;
    if (!entry->parent_pid) entry->parent_pid = record.parent_pid;
    tl_thread_table_rename(thread_table, entry, record.name, TL_NAME_SEEN);
    *process = (struct tl_ingested_process){
        .entry = entry, .id = tl_thread_table_id(thread_table, entry), .pid = record.pid};
}

void tl_ingester_end_process(struct tl_ingested_process *process) {
    process->entry->is_in_use = false;
    tl_map_release(&process->counters);
    tl_intern_release(&process->named_counters);
}

void tl_ingester_add_thread(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                            struct tl_ingested_process *process, uint32_t tid, uint64_t time) {
    struct tl_thread_table *thread_table = ingester->options.thread_table;
    tl_thread_table_catch_up(thread_table, time);
    struct tl_thread_table_entry *entry = tl_thread_table_thread(process->entry, tid, time);
    if (!entry || entry->has_spans) entry = tl_thread_table_add_thread(process->entry, tid, time, "");
    entry->has_spans = entry->is_in_use = true;
    if (!process->thread_count++) process->pairing = tl_pairing_process_new(&ingester->source);
    *thread = (struct tl_ingested_thread){
        .process = process, .entry = entry, .id = tl_thread_table_id(thread_table, entry), .tid = tid};
    thread->encoder = tl_span_encoder_new(ingester->writer, thread->id);
    thread->pairing = tl_pairing_thread_new(process->pairing, thread->encoder);
}

void tl_ingester_name_thread(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                             const void *name, size_t size, enum tl_name_source source) {
    char text[256] = "";
    memcpy(text, name, strnlen(name, TL_MIN(size, sizeof text - 1)));
    tl_thread_table_rename(ingester->options.thread_table, thread->entry, text, source);
}

void tl_ingester_end_thread(struct tl_ingested_thread *thread, uint64_t time) {
    struct tl_ingested_process *process = thread->process;
    if (process->thread_count == 1) tl_ingester_settle_tasks(thread, time);
    tl_explain_thread_end(thread);
    tl_pairing_thread_free(thread->pairing, time);
    tl_span_encoder_close(thread->encoder);
    thread->entry->is_in_use = false;
    if (!--process->thread_count) tl_pairing_process_free(process->pairing);
}

void tl_ingester_lose(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                      enum tl_loss_cause cause, uint64_t events) {
    struct tl_loss_record loss = {.cause = cause, .events = events};
    if (thread) {
        loss.thread = thread->id;
        loss.time = tl_pairing_thread_advance(thread->pairing, 0);
        loss.time = TL_MAX(loss.time, thread->after_frame_mark);
        tl_explain_loss(thread);
        tl_pairing_thread_lose(thread->pairing);
        tl_ingester_lose_calls(ingester, thread);
    }
    ingester->lost_events += events;
    tl_write_loss(ingester->writer, &loss);
}
