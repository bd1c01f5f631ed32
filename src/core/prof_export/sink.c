#include "core/prof_export/sink.h"

#include "core/base/compiler.h"
#include "core/base/files.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER_BYTES = 1 << 18 };

static void write_at(struct tl_easy_sink *sink, uint64_t offset, const void *bytes, size_t size) {
    if (sink->error) return;
    sink->error = lseek(sink->fd, (off_t)offset, SEEK_SET) < 0 ? -errno : tl_write_all(sink->fd, bytes, size);
}

static void flush(struct tl_easy_sink *sink) {
    write_at(sink, sink->flushed, sink->buffer.bytes, sink->buffer.size);
    sink->flushed += sink->buffer.size;
    sink->buffer.size = 0;
}

struct tl_easy_position tl_easy_position(const struct tl_easy_sink *sink) {
    return (struct tl_easy_position){sink->flushed + sink->buffer.size, sink->header};
}

void tl_easy_rewind(struct tl_easy_sink *sink, const struct tl_easy_position *position) {
    if (position->offset < sink->flushed) {
        sink->flushed = position->offset;
        if (!sink->error && ftruncate(sink->fd, (off_t)sink->flushed)) sink->error = -errno;
    }
    sink->buffer.size = position->offset - sink->flushed;
    sink->header = position->header;
    sink->root_count = 0;
}

struct tl_easy_position tl_easy_begin_list(struct tl_easy_sink *sink) {
    struct tl_easy_position start = tl_easy_position(sink);
    tl_put_u32(&sink->buffer, 0);
    sink->root_count = 0;
    return start;
}

void tl_easy_end_list(struct tl_easy_sink *sink, const struct tl_easy_position *start) {
    uint32_t count = sink->header.records - start->header.records;
    if (start->offset >= sink->flushed)
        tl_set_u32(&sink->buffer, start->offset - sink->flushed, count);
    else
        write_at(sink, start->offset, &count, sizeof count);
}

static void count_record(struct tl_easy_sink *sink, uint64_t begin, size_t size) {
    sink->header.begin = TL_MIN(sink->header.begin, begin);
    sink->header.record_bytes += size;
    if (++sink->header.records == UINT32_MAX && !sink->error) sink->error = -EOVERFLOW;
    if (sink->buffer.size >= BUFFER_BYTES) flush(sink);
}

void tl_easy_add_switch(struct tl_easy_sink *sink, const struct tl_prof_switch *wait) {
    /* easy_profiler's reader refuses a whole file if a switch ends at the header's begin. */
    if (wait->end > wait->begin) count_record(sink, wait->begin, tl_prof_put_switch(&sink->buffer, wait));
}

/* easy_profiler's reader nests records by their times alone, so blocks that merely overlap pile up as
 * well. */
static bool nest(struct tl_easy_sink *sink, const struct tl_prof_record *record, uint32_t depth) {
    struct tl_easy_root root = {record->begin, record->end, record->begin, 1};
    size_t count = sink->root_count;
    bool adopts = count && record->begin < sink->roots[count - 1].end;
    while (adopts) {
        const struct tl_easy_root *child = &sink->roots[--count];
        root.levels = child->levels + 1;
        root.earliest = TL_MIN(root.earliest, child->earliest);
        adopts = count && root.earliest == record->begin && sink->roots[count - 1].begin >= record->begin;
    }
    if (depth + root.levels > TL_EASY_MAX_LEVELS) return false;
    for (; count && sink->roots[count - 1].levels <= root.levels; count--)
        root.earliest = TL_MIN(root.earliest, sink->roots[count - 1].earliest);
    sink->roots[count] = root;
    sink->root_count = count + 1;
    return true;
}

bool tl_easy_add_record(struct tl_easy_sink *sink, const struct tl_prof_record *record, bool is_value,
                        uint32_t depth) {
    if (!nest(sink, record, depth)) return false;
    count_record(sink, record->begin, tl_prof_put_record(&sink->buffer, record, is_value));
    return true;
}

int tl_easy_finish(struct tl_easy_sink *sink) {
    flush(sink);
    tl_prof_put_header(&sink->buffer, &sink->header);
    write_at(sink, 0, sink->buffer.bytes, sink->buffer.size);
    tl_buffer_release(&sink->buffer);
    return sink->error;
}
