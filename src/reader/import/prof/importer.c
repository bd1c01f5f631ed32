#include "core/base/text.h"
#include "core/capture/import.h"
#include "reader/import/prof/conversion.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { MAX_DESCRIPTORS = 1 << 20 };

static bool recognises(struct tl_cursor start) {
    return tl_take_u32(&start) == TL_PROF_SIGNATURE;
}

static int read_header(struct tl_prof_source *source, const char *name, struct tl_error *error) {
    struct tl_cursor bytes = tl_prof_peek(source, TL_PROF_HEADER_SIZE);
    size_t size = bytes.left;
    if (size >= sizeof(uint32_t) && !recognises(bytes))
        return TL_FAIL(error, EINVAL, "%s is not an easy_profiler capture", name);
    source->header = tl_prof_take_header(&bytes);
    source->offset = size - bytes.left;
    if (bytes.failed) return TL_FAIL(error, EINVAL, "%s is cut off inside its header", name);
    if (source->header.version < TL_PROF_VERSION(0, 1, 0) || source->header.frequency < 0)
        return TL_FAIL(error, EINVAL, "%s is damaged: its header has no valid version or clock rate", name);
    if (source->header.descriptors > MAX_DESCRIPTORS)
        return TL_FAIL(error, E2BIG, "%s is damaged, or has more than %d descriptors", name, MAX_DESCRIPTORS);
    return 0;
}

static void convert_switches(struct tl_prof_conversion *conversion, struct tl_prof_list list,
                             uint32_t thread) {
    conversion->source.offset = list.offset;
    for (uint32_t i = 0; i < list.count; i++) {
        struct tl_prof_switch wait;
        if (!tl_prof_read_switch(&conversion->source, &wait)) continue;
        struct tl_event event = tl_prof_event(conversion, TL_EVENT_SWITCH, thread, wait.begin, wait.end);
        event.off_cpu =
            (struct tl_switch_event){.next_tid = (uint32_t)wait.next_tid, .next_name = wait.next_name};
        tl_write_event(conversion->writer, &event);
    }
}

static void convert_thread(struct tl_prof_conversion *conversion, const struct tl_prof_thread *thread,
                           uint32_t id) {
    tl_write_thread(conversion->writer, &(struct tl_thread_record){id, TL_PROF_PROCESS, (uint32_t)thread->tid,
                                                                   .name = thread->name});
    convert_switches(conversion, thread->switches, id);
    tl_prof_convert_records(conversion, thread, id);
    if (thread->is_whole || !thread->pages.count) return;
    char *text = tl_format("thread %" PRIu64 " breaks off, so its last blocks may lack their parents and be "
                           "mistaken for frames",
                           thread->tid);
    tl_write_warning(conversion->writer, text);
    tl_free(text);
}

static void convert_bookmarks(struct tl_prof_conversion *conversion) {
    conversion->source.offset = conversion->layout.bookmarks.offset;
    for (uint32_t i = 0; i < conversion->layout.bookmarks.count; i++) {
        struct tl_prof_bookmark bookmark;
        if (!tl_prof_read_bookmark(&conversion->source, &bookmark)) continue;
        struct tl_event event = {TL_EVENT_INSTANT, TL_PROF_PROCESS,
                                 .time = bookmark.ns - conversion->layout.start_ns,
                                 .note = {tl_prof_bookmark_site(conversion, bookmark.colour), bookmark.text}};
        tl_write_event(conversion->writer, &event);
    }
}

static void write_flaws(struct tl_prof_conversion *conversion) {
    if (conversion->has_too_many_names)
        tl_write_warning(conversion->writer, "too many different names were made at run time; some blocks go "
                                             "by their place in the source instead");
    if (!conversion->layout.damaged_parts) return;
    char count[24];
    snprintf(count, sizeof count, "%" PRIu64, conversion->layout.damaged_parts);
    tl_write_metadata(conversion->writer, TL_IMPORT_DAMAGE_KEY, count);
}

/* Returns the writer's error. */
static int write_capture(struct tl_prof_conversion *conversion, struct tl_writer_options options) {
    const struct tl_prof_header *header = &conversion->source.header;
    const struct tl_prof_layout *layout = &conversion->layout;
    options.clock = TL_CLOCK_MONOTONIC;
    options.start = (struct tl_clock_point){layout->start_ns, layout->start_ns};
    struct tl_writer *writer = conversion->writer = tl_writer_new(&options);
    uint64_t end_ns = tl_prof_ns(header, header->end);
    tl_write_clock_point(writer, (struct tl_clock_point){end_ns, end_ns});
    tl_write_process(writer, &(struct tl_process_record){TL_PROF_PROCESS, .pid = (uint32_t)header->pid});
    tl_prof_write_sites(conversion);
    for (uint32_t i = 0; i < layout->threads.count && !tl_writer_error(writer); i++)
        convert_thread(conversion, &layout->threads.items[i], i + 1);
    convert_bookmarks(conversion);
    write_flaws(conversion);
    tl_writer_flush(writer);
    int status = layout->cut_off ? tl_writer_error(writer) : tl_writer_finish(writer);
    tl_writer_free(writer);
    return status;
}

static int convert(const struct tl_import_job *import, struct tl_error *error) {
    struct tl_prof_conversion conversion = {.source.fd = import->fd};
    struct tl_prof_source *source = &conversion.source;
    int status = read_header(source, import->name, error);
    if (!status) {
        tl_prof_read_descriptors(source);
        tl_prof_find_layout(source, &conversion.layout);
        status = write_capture(&conversion, import->output);
        if (status)
            tl_describe(error, "cannot write the conversion of %s: %s", import->name, strerror(-status));
    }
    if (source->error)
        status = TL_FAIL(error, source->error, "cannot read %s: %s", import->name, strerror(source->error));
    tl_prof_source_release(source);
    tl_prof_layout_release(&conversion.layout);
    tl_intern_release(&conversion.made_sites);
    return status;
}

const struct tl_importer tl_prof_importer = {recognises, convert};
