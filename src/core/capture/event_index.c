#include "core/capture/event_index.h"

#include "core/base/map.h"
#include "core/capture/compression.h"
#include "core/capture/event_reader.h"
#include "core/capture/state.h"

#include <stdlib.h>

/* A group is decoded whole for any range that touches it, so groups are small. */
enum { GROUP_EVENTS = 256 };

struct thread_count {
    uint32_t thread, events;
};

/* Consecutive events of one thread. */
struct group {
    uint32_t thread;
    uint32_t offset, size; /* in the chunk's `bytes` */
    uint64_t first, last;
};

struct indexed_chunk {
    bool is_listed;
    TL_ARRAY(struct thread_count) threads; /* by id */
    size_t event_bytes;                    /* about the bytes that one cached event takes */
    TL_ARRAY(struct group) groups;         /* by thread: all the events of some of those threads */
    struct tl_buffer bytes;
    uint64_t last_read; /* by the index's count of reads */
};

struct tl_event_index {
    const struct tl_capture *capture;
    size_t most_bytes, kept_bytes;
    uint64_t reads;
    struct indexed_chunk *chunks; /* parallel to the capture's chunks */
    struct tl_compressor *compressor;
    struct tl_event_reader reader;
    TL_ARRAY(struct tl_event) sorted;
};

struct tl_event_index *tl_event_index_new(const struct tl_capture *capture, size_t bytes) {
    struct tl_event_index *index = TL_NEW(struct tl_event_index);
    *index = (struct tl_event_index){capture, bytes, .compressor = tl_compressor_new()};
    index->chunks = tl_alloc(capture->chunks.count + 1, sizeof *index->chunks);
    return index;
}

static size_t bytes_of(const struct indexed_chunk *indexed) {
    return indexed->bytes.size + indexed->groups.count * sizeof(struct group);
}

static void drop_events(struct tl_event_index *index, struct indexed_chunk *indexed) {
    index->kept_bytes -= bytes_of(indexed);
    TL_RELEASE(&indexed->groups);
    tl_buffer_release(&indexed->bytes);
}

void tl_event_index_free(struct tl_event_index *index) {
    if (!index) return;
    for (size_t i = 0; i < index->capture->chunks.count; i++) {
        drop_events(index, &index->chunks[i]);
        TL_RELEASE(&index->chunks[i].threads);
    }
    tl_free(index->chunks);
    tl_event_reader_release(&index->reader);
    tl_compressor_free(index->compressor);
    TL_RELEASE(&index->sorted);
    tl_free(index);
}

static struct indexed_chunk *indexed_of(const struct tl_event_index *index, const struct tl_chunk *chunk) {
    return &index->chunks[chunk - index->capture->chunks.items];
}

/* The thread's index in the list, or that of the next thread if it is absent. */
static size_t place_of(const struct indexed_chunk *indexed, uint32_t thread) {
    return TL_FIRST_WHERE(i, indexed->threads.count, indexed->threads.items[i].thread >= thread);
}

static bool has_thread(const struct indexed_chunk *indexed, uint32_t thread) {
    size_t place = place_of(indexed, thread);
    return place < indexed->threads.count && indexed->threads.items[place].thread == thread;
}

/* Whether the selection wants events of no thread as well as its own, and the chunk has some. */
static bool wants_threadless(const struct indexed_chunk *indexed, const struct tl_selection *selection) {
    return selection->threads[0] && tl_selects_thread(selection, 0) && has_thread(indexed, 0);
}

static bool serves(const struct tl_selection *selection) {
    return selection->index && selection->threads && selection->thread_count == 1;
}

bool tl_event_index_rules_out(const struct tl_chunk *chunk, const struct tl_selection *selection) {
    if (!serves(selection)) return false;
    const struct indexed_chunk *indexed = indexed_of(selection->index, chunk);
    return indexed->is_listed && !has_thread(indexed, selection->threads[0]) &&
           !wants_threadless(indexed, selection);
}

static int by_thread(const void *left, const void *right) {
    return TL_COMPARE(((const struct thread_count *)left)->thread,
                      ((const struct thread_count *)right)->thread);
}

static void list_threads(struct indexed_chunk *indexed, const struct tl_event_decoder *decoder) {
    struct tl_map counts = {0};
    struct tl_thread_runs runs = tl_event_decoder_threads(decoder);
    for (struct tl_thread_run run; tl_next_thread_run(&runs, &run);)
        tl_map_set(&counts, run.thread, tl_map_get(&counts, run.thread) + run.events);
    for (size_t i = 0; i < counts.capacity; i++) {
        struct tl_map_entry entry = counts.entries[i];
        if (entry.value)
            TL_PUSH(&indexed->threads, (struct thread_count){(uint32_t)entry.key, (uint32_t)entry.value});
    }
    TL_SORT(&indexed->threads, by_thread);
    tl_map_release(&counts);

    size_t bytes = 0;
    for (size_t i = 0; i < decoder->column_count; i++) bytes += decoder->columns[i].left;
    /* A lone event has its time and addresses in full, where a column has differences. */
    indexed->event_bytes = bytes / TL_MAX(decoder->left, 1U) + 2 * sizeof(uint64_t);
    indexed->is_listed = true;
}

/* The index after the last of the threads, from `first` on, whose events fit together in `bytes`. */
static size_t end_of_those_that_fit(const struct indexed_chunk *indexed, size_t first, size_t bytes) {
    size_t end = first;
    for (size_t used = 0; end < indexed->threads.count; end++) {
        used += indexed->threads.items[end].events * indexed->event_bytes + sizeof(struct group);
        if (used > bytes) break;
    }
    return end;
}

/* A counting sort, of the threads from place `first` to `end`. False if the chunk is damaged. */
static bool sort_by_thread(struct tl_event_index *index, const struct indexed_chunk *indexed, size_t first,
                           size_t end) {
    const struct thread_count *threads = indexed->threads.items;
    size_t *next = tl_alloc(end - first + 1, sizeof *next);
    for (size_t i = first; i < end; i++) next[i - first + 1] = next[i - first] + threads[i].events;
    size_t wanted = next[end - first], count = 0, place = first;
    TL_RESERVE(&index->sorted, wanted);
    for (struct tl_event event; count < wanted && tl_event_reader_next(&index->reader, &event);) {
        if (event.thread < threads[first].thread || event.thread > threads[end - 1].thread) continue;
        if (threads[place].thread != event.thread) place = TL_MIN(place_of(indexed, event.thread), end - 1);
        if (next[place - first] == wanted) break; /* the file has changed since the threads were counted */
        index->sorted.items[next[place - first]++] = event;
        count++;
    }
    bool is_whole = true;
    for (size_t i = first, sum = 0; i < end; i++) is_whole &= next[i - first] == (sum += threads[i].events);
    index->sorted.count = is_whole ? count : 0;
    tl_free(next);
    return is_whole;
}

static void keep_sorted(struct tl_event_index *index, struct indexed_chunk *indexed) {
    size_t count = 0;
    TL_EACH (event, &index->sorted) {
        if (!count || count == GROUP_EVENTS || TL_LAST(&indexed->groups).thread != event->thread) {
            TL_PUSH(&indexed->groups,
                    (struct group){event->thread, (uint32_t)indexed->bytes.size, .first = UINT64_MAX});
            count = 0;
        }
        count++;
        tl_put_lone_event(&indexed->bytes, event);
        struct group *group = &TL_LAST(&indexed->groups);
        group->size = (uint32_t)indexed->bytes.size - group->offset;
        group->first = TL_MIN(group->first, event->time);
        group->last = TL_MAX(group->last, tl_event_end(event));
    }
    index->kept_bytes += bytes_of(indexed);
}

/* Drops the events of the chunks that were read longest ago. */
static void make_room(struct tl_event_index *index, size_t bytes) {
    while (index->kept_bytes && index->kept_bytes + bytes > index->most_bytes) {
        struct indexed_chunk *oldest = NULL;
        for (struct indexed_chunk *at = index->chunks; at < index->chunks + index->capture->chunks.count;
             at++)
            if (at->groups.count && (!oldest || at->last_read < oldest->last_read)) oldest = at;
        if (!oldest) return;
        drop_events(index, oldest);
    }
}

static bool keeps_thread(const struct indexed_chunk *indexed, uint32_t thread) {
    return indexed->groups.count && indexed->groups.items[0].thread <= thread &&
           thread <= TL_LAST(&indexed->groups).thread;
}

/* Caches the events of the thread and of those after it, within `bytes`. False if its own do not fit. */
static bool keep_from(struct tl_event_index *index, struct tl_chunk *chunk, uint32_t thread, size_t bytes,
                      bool is_open) {
    struct indexed_chunk *indexed = indexed_of(index, chunk);
    size_t first = place_of(indexed, thread), end = end_of_those_that_fit(indexed, first, bytes);
    if (end == first) return false;
    if (!is_open) tl_event_reader_open(&index->reader, index->capture, chunk, index->compressor);
    if (!sort_by_thread(index, indexed, first, end)) return false;
    drop_events(index, indexed);
    make_room(index, index->sorted.count * indexed->event_bytes);
    keep_sorted(index, indexed);
    return true;
}

bool tl_event_index_read(struct tl_chunk *chunk, const struct tl_selection *selection, size_t chunk_count,
                         struct tl_buffer *out) {
    if (!serves(selection)) return false;
    struct tl_event_index *index = selection->index;
    struct indexed_chunk *indexed = indexed_of(index, chunk);
    uint32_t thread = selection->threads[0];
    bool is_new = !indexed->is_listed;
    if (is_new) {
        tl_event_reader_open(&index->reader, index->capture, chunk, index->compressor);
        list_threads(indexed, &index->reader.decoder);
    }
    if (wants_threadless(indexed, selection)) return false;
    if (!has_thread(indexed, thread)) return true;
    if (!keeps_thread(indexed, thread) &&
        !keep_from(index, chunk, thread, index->most_bytes / chunk_count, is_new))
        return false;
    indexed->last_read = ++index->reads;
    const struct group *groups = indexed->groups.items;
    for (size_t i = TL_FIRST_WHERE(at, indexed->groups.count, groups[at].thread >= thread);
         i < indexed->groups.count && groups[i].thread == thread; i++)
        if (groups[i].last >= selection->since && groups[i].first < selection->until)
            tl_put(out, indexed->bytes.bytes + groups[i].offset, groups[i].size);
    return true;
}
