#include "reader/import/prof/source.h"

#include "core/base/text.h"
#include "core/format/tick/events.h"

#include <errno.h>
#include <unistd.h>

enum { WINDOW_BYTES = 1 << 17 }; /* more than any record */

void tl_prof_source_release(struct tl_prof_source *source) {
    TL_EACH (descriptor, &source->descriptors) {
        tl_free((void *)descriptor->name);
        tl_free((void *)descriptor->file);
    }
    TL_RELEASE(&source->descriptors);
    tl_buffer_release(&source->window);
}

struct tl_cursor tl_prof_peek(struct tl_prof_source *source, size_t at_most) {
    struct tl_buffer *window = &source->window;
    if (!window->size || source->offset < source->window_offset ||
        source->offset + at_most > source->window_offset + window->size) {
        window->size = 0;
        ssize_t size =
            pread(source->fd, tl_buffer_reserve(window, WINDOW_BYTES), WINDOW_BYTES, (off_t)source->offset);
        if (size < 0) source->error = errno;
        window->size = (size_t)TL_MAX(size, 0);
        source->window_offset = source->offset;
    }
    size_t skipped = source->offset - source->window_offset;
    return tl_cursor_over(window->bytes + skipped, TL_MIN(at_most, window->size - skipped));
}

static struct tl_cursor read_bytes(struct tl_prof_source *source, size_t size) {
    if (source->state) return (struct tl_cursor){.failed = true};
    struct tl_cursor bytes = tl_prof_peek(source, size);
    source->offset += bytes.left;
    if (bytes.left < size) {
        source->state = TL_PROF_CUT_OFF;
        tl_cursor_fail(&bytes);
    }
    return bytes;
}

uint64_t tl_prof_read_uint(struct tl_prof_source *source, size_t size) {
    struct tl_cursor bytes = read_bytes(source, size);
    return tl_take_uint(&bytes, size);
}

struct tl_cursor tl_prof_read_sized(struct tl_prof_source *source) {
    return read_bytes(source, tl_prof_read_uint(source, sizeof(uint16_t)));
}

/* Nothing marks where a record starts, so nothing after one of the wrong size can be trusted. */
static bool stays_on_track(struct tl_prof_source *source, bool is_framed) {
    if (!is_framed && !source->state) {
        source->state = TL_PROF_DERAILED;
        source->damaged_parts++;
    }
    return !source->state;
}

static bool was_all_taken(struct tl_prof_source *source, const struct tl_cursor *bytes) {
    return stays_on_track(source, !bytes->failed && !bytes->left);
}

static bool check(struct tl_prof_source *source, bool is_sound) {
    source->damaged_parts += !is_sound;
    return is_sound;
}

void tl_prof_read_descriptors(struct tl_prof_source *source) {
    for (uint32_t id = 0; id < source->header.descriptors && !source->state; id++) {
        struct tl_cursor bytes = tl_prof_read_sized(source);
        TL_EXTEND(&source->descriptors, (size_t)id + 1);
        if (!bytes.left) continue;
        struct tl_prof_descriptor descriptor = tl_prof_take_descriptor(&bytes);
        if (!check(source, !bytes.failed)) continue;
        descriptor.name = tl_strdup(descriptor.name);
        descriptor.file = tl_strdup(descriptor.file);
        TL_LAST(&source->descriptors) = descriptor;
    }
}

/* Inlining keeps the cursors out of memory, where passing them on is most of the cost of a record. */
__attribute__((flatten)) bool tl_prof_read_record(struct tl_prof_source *source,
                                                  struct tl_prof_record *record) {
    struct tl_cursor bytes = tl_prof_read_sized(source);
    *record = tl_prof_take_record(&bytes);
    if (!stays_on_track(source, !bytes.failed)) return false;
    uint32_t id = record->descriptor;
    if (!check(source, id < source->descriptors.count && source->descriptors.items[id].name)) return false;
    if (source->descriptors.items[id].type == TL_PROF_VALUE) record->value = tl_prof_take_value(&bytes);
    return was_all_taken(source, &bytes) &&
           check(source, record->begin <= record->end && record->value.type <= TL_VALUE_STRING);
}

bool tl_prof_read_switch(struct tl_prof_source *source, struct tl_prof_switch *wait) {
    struct tl_cursor bytes = tl_prof_read_sized(source);
    *wait = tl_prof_take_switch(&bytes, source->header.version);
    return stays_on_track(source, !bytes.failed) && check(source, wait->begin <= wait->end);
}

bool tl_prof_read_bookmark(struct tl_prof_source *source, struct tl_prof_bookmark *bookmark) {
    struct tl_cursor bytes = tl_prof_read_sized(source);
    *bookmark = tl_prof_take_bookmark(&bytes);
    return stays_on_track(source, !bytes.failed) && check(source, bookmark->ns <= INT64_MAX);
}

void tl_prof_read_signature(struct tl_prof_source *source) {
    stays_on_track(source, tl_prof_read_uint(source, sizeof(uint32_t)) == TL_PROF_SIGNATURE);
}
