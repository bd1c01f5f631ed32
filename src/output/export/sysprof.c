#include "output/export/sysprof.h"

#include "core/base/text.h"
#include "core/capture/import.h"
#include "core/format/tick/heap_marks.h"
#include "output/export/sysprof/job.h"

#include <inttypes.h>

#define TIMED_EVENTS                                                                                         \
    (TL_EVENT_BIT(TL_EVENT_SAMPLE) | TL_EVENT_BIT(TL_EVENT_ALLOCATION) | TL_EVENT_BIT(TL_EVENT_LOG) |        \
     TL_EVENT_BIT(TL_EVENT_EXIT) | TL_EVENT_BIT(TL_EVENT_SOURCE_FRAME))
#define UNFIT_EVENTS                                                                                         \
    (TL_EVENT_BIT(TL_EVENT_VALUE) | TL_EVENT_BIT(TL_EVENT_SPAN_NAME) | TL_EVENT_BIT(TL_EVENT_SWITCH) |       \
     TL_EVENT_BIT(TL_EVENT_GC_PHASE) | TL_EVENT_BIT(TL_EVENT_HEAP_SIZE) | TL_EVENT_BIT(TL_EVENT_IO) |        \
     TL_EVENT_BIT(TL_EVENT_WAIT) | TL_EVENT_BIT(TL_EVENT_WAKE) | TL_EVENT_BIT(TL_EVENT_CONTENTION))
/* These kinds have a pass of their own, in sysprof/. */
#define MARKS_AND_COUNTERS                                                                                   \
    (TL_EVENT_BIT(TL_EVENT_MARK) | TL_EVENT_BIT(TL_EVENT_INSTANT) | TL_EVENT_BIT(TL_EVENT_FRAME_MARK) |      \
     TL_EVENT_BIT(TL_EVENT_COUNTER))
TL_DECIDE_EVERY_EVENT(TIMED_EVENTS | MARKS_AND_COUNTERS, UNFIT_EVENTS);

static void write_header(struct tl_sysprof_job *job) {
    uint64_t length = tl_capture_length(job->capture);
    uint64_t since = TL_MIN(job->selection->since, length);
    struct tl_syscap_header header = {.start_unix_ns = tl_capture_header(job->capture)->start_unix_ns +
                                                       tl_capture_ns(job->capture, since),
                                      .start = tl_sysprof_ns(job, since),
                                      .end = tl_sysprof_ns(job, TL_MIN(job->selection->until, length))};
    tl_syscap_put_header(&job->out, &header);
}

static void write_catalog(struct tl_sysprof_job *job) {
    const struct tl_catalog *catalog = tl_capture_catalog(job->capture);
    TL_EACH (entry, &catalog->metadata) {
        if (strcmp(entry->key, TL_SYSCAP_ORDER_KEY) == 0 || strcmp(entry->key, TL_IMPORT_DAMAGE_KEY) == 0)
            continue;
        struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_METADATA, 0, 0);
        tl_syscap_set_name(frame.key, sizeof frame.key, entry->key);
        frame.text = entry->value;
        tl_sysprof_write(job, &frame);
    }
    TL_EACH (process, &catalog->processes) {
        struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_PROCESS, process->id, process->start);
        frame.text = process->name;
        if (*frame.text) tl_sysprof_write(job, &frame);
    }
}

static void write_map(struct tl_sysprof_job *job, const struct tl_event *event) {
    const struct tl_module_record *module = tl_capture_module(job->capture, event->map.module);
    struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_MAP, event->process, event->time);
    frame.text = module->path;
    frame.map.start = event->map.address;
    frame.map.end = event->map.address + event->map.size;
    frame.map.offset = event->map.file_offset;
    frame.map.inode = event->map.inode;
    frame.map.build_id = module->build_id;
    tl_sysprof_write(job, &frame);
}

/* Bundled symbols are written anew if they were compressed, which Sysprof 3.46 cannot read, or big endian. */
static void write_files(struct tl_sysprof_job *job) {
    TL_ARRAY(char *) paths = {0};
    bool has_usable_symbols = false;
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, &TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_FILE));
    for (const struct tl_event *event; !job->error && (event = tl_event_walk_next(walk));) {
        bool is_plain = strcmp(event->file.path, TL_SYSCAP_SYMBOLS) == 0;
        if (is_plain || strcmp(event->file.path, TL_SYSCAP_SYMBOLS ".gz") == 0) {
            job->writes_symbols = true;
            if (!is_plain || tl_source_is_big_endian(job->capture)) continue;
            has_usable_symbols = true;
        }
        if (!event->file.offset) TL_PUSH(&paths, tl_strdup(event->file.path));
        tl_sysprof_write_file(job, event->file.path, event->file.data, false);
    }
    tl_event_walk_free(walk);
    job->writes_symbols &= !has_usable_symbols;
    TL_EACH (path, &paths) {
        tl_sysprof_write_file(job, *path, (struct tl_bytes){0}, true);
        tl_free(*path);
    }
    TL_RELEASE(&paths);
}

static struct tl_syscap_frame frame_of(const struct tl_sysprof_job *job, enum tl_syscap_type type,
                                       const struct tl_event *event) {
    const struct tl_thread_record *thread = tl_capture_thread(job->capture, event->thread);
    struct tl_syscap_frame frame =
        tl_sysprof_frame(job, type, thread->id ? thread->process : event->process, event->time);
    frame.tid = thread->id ? (int32_t)thread->tid : frame.pid;
    return frame;
}

static void write_sample(struct tl_sysprof_job *job, const struct tl_event *event) {
    struct tl_syscap_frame frame = frame_of(job, TL_SYSCAP_SAMPLE, event);
    frame.cpu = (int16_t)(event->sample.cpu - 1);
    if (event->sample.stack) tl_sysprof_write_stacked(job, &frame, event->sample.stack);
}

static void write_allocation(struct tl_sysprof_job *job, const struct tl_event *event) {
    const struct tl_allocation_event *allocation = &event->allocation;
    if (tl_heap_mark_of(allocation)) return;
    bool is_free = allocation->action == TL_FREED;
    if (!is_free && (allocation->action != TL_ALLOCATED || !allocation->size)) {
        job->unfit_allocations++;
        return;
    }
    struct tl_syscap_frame frame = frame_of(job, TL_SYSCAP_ALLOCATION, event);
    frame.allocation.address = allocation->address;
    frame.allocation.size = is_free ? 0 : allocation->size;
    tl_sysprof_write_stacked(job, &frame, allocation->stack);
}

static void write_log(struct tl_sysprof_job *job, const struct tl_event *event) {
    struct tl_syscap_frame frame = frame_of(job, TL_SYSCAP_LOG, event);
    frame.log.severity = event->log.severity;
    tl_syscap_set_name(frame.log.domain, sizeof frame.log.domain, event->log.domain);
    frame.text = event->log.text;
    tl_sysprof_write(job, &frame);
}

static void write_timed(struct tl_sysprof_job *job, const struct tl_event *event) {
    struct tl_syscap_frame frame;
    switch (event->kind) {
    case TL_EVENT_SAMPLE: write_sample(job, event); break;
    case TL_EVENT_ALLOCATION: write_allocation(job, event); break;
    case TL_EVENT_LOG: write_log(job, event); break;
    case TL_EVENT_EXIT:
        frame = frame_of(job, TL_SYSCAP_EXIT, event);
        if (!event->thread) tl_sysprof_write(job, &frame);
        break;
    default:
        if (tl_source_frame(event, &frame) &&
            (frame.type == TL_SYSCAP_FORK || frame.type == TL_SYSCAP_OVERLAY ||
             frame.type == TL_SYSCAP_TIMESTAMP))
            tl_sysprof_write(job, &frame);
    }
}

/* Sysprof 3.46 stops reading at the first trace or D-Bus frame, so these come last. */
static void write_newer_frame(struct tl_sysprof_job *job, const struct tl_event *event) {
    struct tl_syscap_frame frame;
    if (!tl_source_frame(event, &frame)) return;
    if (frame.type == TL_SYSCAP_TRACE) tl_sysprof_write_stacked(job, &frame, tl_source_link(event, 0));
    if (frame.type == TL_SYSCAP_DBUS) tl_sysprof_write(job, &frame);
}

static void tell_shortfalls(const struct tl_sysprof_job *job, void (*tell)(void *context, const char *text),
                            void *context) {
    const struct {
        uint64_t count;
        const char *text;
    } shortfalls[] = {
        {job->cut_names, "marks whose names were cut at 39 bytes"},
        {job->cut_stacks, "stacks that lost their outermost functions, being deeper than 8,000"},
        {job->unfit_allocations, "mappings, managed objects and empty allocations left out"},
    };
    for (size_t i = 0; i < TL_COUNT(shortfalls); i++) {
        char *text = tl_format("%s: %" PRIu64, shortfalls[i].text, shortfalls[i].count);
        if (shortfalls[i].count) tell(context, text);
        tl_free(text);
    }
    if (tl_capture_has_events(job->capture, UNFIT_EVENTS))
        tell(
            context,
            "the format has no place for context switches, waits, values, I/O, collections or calls' labels");
}

int tl_export_sysprof(const struct tl_capture *capture, const struct tl_selection *selection, int fd,
                      void (*tell)(void *context, const char *text), void *context) {
    bool is_converted = tl_source_is_syscap(capture);
    struct tl_sysprof_job job = {capture, selection, fd, .is_converted = is_converted,
                                 .writes_symbols = !is_converted};
    write_header(&job);
    write_catalog(&job);
    tl_sysprof_walk(&job, &TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_MAP), write_map);
    write_files(&job);
    tl_sysprof_write_jit_maps(&job);
    tl_sysprof_write_counters(&job);
    tl_sysprof_write_marks(&job);
    tl_sysprof_walk(&job, selection, TIMED_EVENTS, write_timed);
    tl_sysprof_write_symbols(&job);
    tl_sysprof_walk(&job, selection, TL_EVENT_BIT(TL_EVENT_SOURCE_FRAME), write_newer_frame);
    tl_sysprof_flush(&job);
    if (!job.error) tell_shortfalls(&job, tell, context);

    tl_buffer_release(&job.out);
    tl_buffer_release(&job.items);
    tl_map_release(&job.jit_addresses);
    tl_map_release(&job.noted_symbols);
    tl_map_release(&job.counter_ids);
    TL_RELEASE(&job.symbols);
    return job.error;
}
