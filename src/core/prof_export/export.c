#include "core/prof_export/export.h"

#include "core/capture/event_index.h"
#include "core/prof_export/threads.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define KEPT_EVENTS (TL_EASY_RECORD_EVENTS | TL_EVENT_BIT(TL_EVENT_SWITCH))

/* Small, since a profiled program may be the one that exports. */
enum { INDEX_BYTES = 16 << 20 };

static void TL_PRINTF(2, 3) tell(const struct tl_easy_export *job, const char *format, ...) {
    if (!job->options->tell) return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    job->options->tell(job->options->context, text);
}

static void start_header(struct tl_easy_export *job) {
    const struct tl_capture *capture = job->capture;
    const struct tl_easy_options *options = job->options;
    uint64_t length = tl_capture_length(capture);
    uint64_t frequency = tl_capture_ticks(capture, 1000000000);
    job->sink.header = (struct tl_prof_header){
        .frequency = frequency == 1000000000 ? 0 : (int64_t)frequency,
        .begin = options->begin ? options->begin : job->origin + TL_MIN(job->selection.since, length),
        .end = options->end ? options->end : job->origin + TL_MIN(job->selection.until, length),
    };
    tl_prof_put_header(&job->sink.buffer, &job->sink.header);
}

static void add_bookmark(struct tl_easy_export *job, struct tl_buffer *bookmarks,
                         const struct tl_event *event) {
    struct tl_prof_header *header = &job->sink.header;
    if (header->bookmarks == UINT16_MAX) {
        job->shortfalls[TL_EASY_UNFIT]++;
        return;
    }
    header->bookmarks++;
    const struct tl_site *site = tl_capture_site(job->capture, event->note.site);
    bool is_unnamed = *event->note.text || strcmp(site->name, TL_PROF_BOOKMARK_NAME) == 0;
    tl_prof_put_bookmark(bookmarks, &(struct tl_prof_bookmark){tl_prof_ns(header, job->origin + event->time),
                                                               site->colour,
                                                               is_unnamed ? event->note.text : site->name});
}

static void note_event(struct tl_easy_export *job, const struct tl_event *event) {
    job->has_threadless |= !event->thread;
    if (tl_capture_thread(job->capture, event->thread)->id == event->thread)
        tl_easy_describe_event(&job->descriptors, event, &(struct tl_prof_record){0});
    else
        job->shortfalls[TL_EASY_UNFIT]++;
}

/* Learns what must be known of the events before the first thread is written. */
static void survey_events(struct tl_easy_export *job, struct tl_buffer *bookmarks) {
    struct tl_event_walk *walk = tl_event_walk_new(job->capture, &job->selection, KEPT_EVENTS);
    for (const struct tl_event *event; (event = tl_event_walk_next(walk));) {
        if (tl_easy_is_bookmark(event)) add_bookmark(job, bookmarks, event);
        if (tl_easy_is_record(event)) note_event(job, event);
    }
    tl_event_walk_free(walk);
}

static void write_descriptors(struct tl_easy_export *job) {
    struct tl_easy_sink *sink = &job->sink;
    sink->header.descriptors = (uint32_t)job->descriptors.all.count;
    TL_EACH (descriptor, &job->descriptors.all)
        sink->header.descriptor_bytes += tl_prof_put_descriptor(&sink->buffer, descriptor);
}

static void write_threads(struct tl_easy_export *job) {
    const struct tl_catalog *catalog = tl_capture_catalog(job->capture);
    struct tl_prof_header *header = &job->sink.header;
    bool has_others = false;
    for (size_t i = 0; i < catalog->threads.count && !job->sink.error; i++) {
        const struct tl_thread_record *thread = &catalog->threads.items[i];
        if (!tl_selects_thread(&job->selection, thread->id)) continue;
        uint32_t pid = tl_capture_process(job->capture, thread->process)->pid;
        if (!header->threads) header->pid = pid;
        has_others |= pid != header->pid;
        tl_selection_progress(&job->selection, i, catalog->threads.count);
        tl_easy_write_thread(job, thread);
    }
    if (job->has_threadless) tl_easy_write_thread(job, &(struct tl_thread_record){.name = "(no thread)"});
    if (has_others)
        tell(job, "the format holds one process, so all threads appear in process %" PRIu64, header->pid);
}

static void write_ending(struct tl_easy_sink *sink, const struct tl_buffer *bookmarks) {
    tl_put_u32(&sink->buffer, TL_PROF_SIGNATURE);
    if (!bookmarks->size) return;
    tl_put(&sink->buffer, bookmarks->bytes, bookmarks->size);
    tl_put_u32(&sink->buffer, TL_PROF_SIGNATURE);
}

static void tell_shortfalls(const struct tl_easy_export *job) {
    static const char *const texts[] = {
        [TL_EASY_TOO_DEEP] = "left out, since the format nests only 255 levels deep",
        [TL_EASY_UNFINISHED] = "unfinished, and written as ending when last seen",
        [TL_EASY_SUSPENDED] =
            "ended where a coroutine or a jump left the stack; a resumed call is a new block",
        [TL_EASY_UNFIT] = "left out, since the format has no form for them",
    };
    for (size_t i = 0; i < TL_EASY_SHORTFALLS; i++)
        if (job->shortfalls[i]) tell(job, "records %s: %" PRIu64, texts[i], job->shortfalls[i]);
    if (tl_capture_has_events(job->capture, TL_ALL_EVENTS & ~(KEPT_EVENTS | TL_BOOKKEEPING_EVENTS)))
        tell(job,
             "the format has no place for samples, waits, allocations, I/O, collections or calls' labels");
}

int64_t tl_export_easy(const struct tl_capture *capture, int fd, const struct tl_easy_options *options,
                       struct tl_error *error) {
    struct tl_easy_export *job = TL_NEW(struct tl_easy_export); /* too large for a small thread's stack */
    job->capture = capture;
    job->options = options;
    job->selection = options->selection ? *options->selection : TL_SELECT_ALL;
    job->origin = tl_capture_header(capture)->start_ticks;
    job->sink.fd = fd;
    tl_easy_descriptors_init(&job->descriptors, capture);
    job->selection.index = tl_event_index_new(capture, INDEX_BYTES);

    struct tl_buffer bookmarks = {0};
    start_header(job);
    survey_events(job, &bookmarks);
    write_descriptors(job);
    write_threads(job);
    write_ending(&job->sink, &bookmarks);
    int64_t result = tl_easy_finish(&job->sink);
    if (result == -EOVERFLOW)
        tl_describe(error, "the format holds at most %u records", UINT32_MAX - 1);
    else if (result)
        tl_describe(error, "%s", strerror((int)-result));
    if (!result) {
        tell_shortfalls(job);
        result = job->sink.header.records;
    }

    tl_event_index_free(job->selection.index);
    tl_buffer_release(&bookmarks);
    tl_easy_descriptors_release(&job->descriptors);
    tl_free(job);
    return result;
}
