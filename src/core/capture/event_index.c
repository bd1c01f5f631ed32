#include "core/capture/event_index.h"

#include "core/base/map.h"
#include "core/capture/compression.h"
#include "core/capture/event_reader.h"
#include "core/capture/state.h"

#include <stdlib.h>

/* A group is decoded whole for any range that touches it, so groups are small. */
enum { GROUP_EVENTS = 256 };
/* Caching a chunk costs about as much as decoding it so many times. */
enum { FEW_THREADS = 4 };

struct thread_count {
    uint32_t thread, events;
    uint64_t first, last; /* of its events, once the chunk is timed */
};

struct numbered_event {
    struct tl_event event;
    uint32_t number; /* in its chunk */
};

/* Consecutive events of one thread. Each is its number as a varint, and then a lone event. */
struct group {
    uint32_t thread;
    uint32_t offset, size; /* in the chunk's `bytes` */
    uint64_t first, last;
};

struct indexed_chunk {
    bool is_listed, is_timed;
    TL_ARRAY(struct thread_count) threads; /* by id */
    size_t event_bytes;                    /* about the bytes that one cached event takes */
    TL_ARRAY(struct group) groups;         /* by thread: all the events of some of those threads */
    struct tl_buffer bytes;
    uint32_t misses;
    uint64_t last_read; /* by the index's count of reads */
};

struct tl_event_index {
    const struct tl_capture *capture;
    size_t most_bytes, kept_bytes;
    uint64_t reads;
    size_t expected[TL_EVENT_KINDS]; /* chunks, by the latest walk over each kind */
    struct indexed_chunk *chunks;    /* parallel to the capture's chunks */
    struct tl_compressor *compressor;
    struct tl_event_reader reader;
    TL_ARRAY(struct numbered_event) sorted;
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

static bool may_have_selected_events(const struct indexed_chunk *indexed,
                                     const struct tl_selection *selection) {
    if (wants_threadless(indexed, selection)) return true;
    if (!has_thread(indexed, selection->threads[0])) return false;
    const struct thread_count *thread = &indexed->threads.items[place_of(indexed, selection->threads[0])];
    return !indexed->is_timed || (thread->last >= selection->since && thread->first < selection->until);
}

bool tl_event_index_rules_out(const struct tl_chunk *chunk, const struct tl_selection *selection) {
    if (!serves(selection)) return false;
    const struct indexed_chunk *indexed = indexed_of(selection->index, chunk);
    return indexed->is_listed && !may_have_selected_events(indexed, selection);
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
            TL_PUSH(&indexed->threads,
                    (struct thread_count){(uint32_t)entry.key, (uint32_t)entry.value, UINT64_MAX, 0});
    }
    TL_SORT(&indexed->threads, by_thread);
    tl_map_release(&counts);

    size_t bytes = 0;
    for (size_t i = 0; i < decoder->column_count; i++) bytes += decoder->columns[i].left;
    /* A lone event has its time and addresses in full, where a column has differences. */
    indexed->event_bytes = bytes / TL_MAX(decoder->left, 1U) + 2 * sizeof(uint64_t);
    indexed->is_listed = true;
}

/* One thread's long wait makes a chunk reach far back, and so into many ranges that its other threads miss.
 */
static void time_threads(struct indexed_chunk *indexed, struct tl_event_reader *reader) {
    size_t place = 0;
    for (struct tl_event event; indexed->threads.count && tl_event_reader_next(reader, &event);) {
        if (indexed->threads.items[place].thread != event.thread)
            place = TL_MIN(place_of(indexed, event.thread), indexed->threads.count - 1);
        struct thread_count *thread = &indexed->threads.items[place];
        thread->first = TL_MIN(thread->first, event.time);
        thread->last = TL_MAX(thread->last, tl_event_end(&event));
    }
    indexed->is_timed = true;
}

static bool is_small_part(const struct tl_selection *selection, const struct tl_chunk_entry *entry) {
    return selection->until - selection->since < (entry->last - entry->first) / FEW_THREADS;
}

/* Where a thread's events go in the sorted array. Both are equal for a thread that is not to be cached. */
struct part {
    size_t next, end;
};

/* Chooses the events of no thread if they are wanted, those of the selected thread, and those of the threads
 * after it that fit in `bytes` too. Returns a part for each of the chunk's threads, or NULL if the wanted
 * ones do not fit. */
static struct part *choose_threads(const struct indexed_chunk *indexed, const struct tl_selection *selection,
                                   size_t bytes) {
    struct part *parts = tl_alloc(indexed->threads.count, sizeof *parts);
    size_t events = 0, used = 0;
    for (size_t i = 0; i < indexed->threads.count; i++) {
        const struct thread_count *thread = &indexed->threads.items[i];
        bool is_wanted = tl_selects_thread(selection, thread->thread);
        if (!is_wanted && thread->thread < selection->threads[0]) continue;
        used += thread->events * indexed->event_bytes + sizeof(struct group);
        if (used > bytes && !is_wanted) break;
        if (used > bytes) {
            tl_free(parts);
            return NULL;
        }
        parts[i] = (struct part){events, events + thread->events};
        events += thread->events;
    }
    return parts;
}

/* A counting sort of the chosen threads' events. False if the chunk is damaged. */
static bool sort_by_thread(struct tl_event_index *index, const struct indexed_chunk *indexed,
                           struct part *parts) {
    size_t left = 0, place = 0;
    for (size_t i = 0; i < indexed->threads.count; i++) left += parts[i].end - parts[i].next;
    TL_RESERVE(&index->sorted, left);
    index->sorted.count = left;
    struct tl_event event;
    for (uint32_t number = 0; left && tl_event_reader_next(&index->reader, &event); number++) {
        if (indexed->threads.items[place].thread != event.thread)
            place = TL_MIN(place_of(indexed, event.thread), indexed->threads.count - 1);
        if (parts[place].next == parts[place].end) continue;
        index->sorted.items[parts[place].next++] = (struct numbered_event){event, number};
        left--;
    }
    return !left;
}

static void keep_sorted(struct tl_event_index *index, struct indexed_chunk *indexed) {
    size_t count = 0;
    TL_EACH (numbered, &index->sorted) {
        const struct tl_event *event = &numbered->event;
        if (!count || count == GROUP_EVENTS || TL_LAST(&indexed->groups).thread != event->thread) {
            TL_PUSH(&indexed->groups,
                    (struct group){event->thread, (uint32_t)indexed->bytes.size, .first = UINT64_MAX});
            count = 0;
        }
        count++;
        tl_put_varint(&indexed->bytes, numbered->number);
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

static size_t first_group(const struct indexed_chunk *indexed, uint32_t thread) {
    return TL_FIRST_WHERE(i, indexed->groups.count, indexed->groups.items[i].thread >= thread);
}

/* Whether the chunk has events of the thread that are not cached. */
static bool lacks_thread(const struct indexed_chunk *indexed, uint32_t thread) {
    size_t at = first_group(indexed, thread);
    return has_thread(indexed, thread) &&
           (at == indexed->groups.count || indexed->groups.items[at].thread != thread);
}

void tl_event_index_expect(const struct tl_selection *selection, enum tl_event_kind kind, size_t chunks) {
    if (serves(selection)) selection->index->expected[kind] = chunks;
}

static bool fill_cache(struct tl_chunk *chunk, const struct tl_selection *selection, bool is_open) {
    struct tl_event_index *index = selection->index;
    struct indexed_chunk *indexed = indexed_of(index, chunk);
    size_t sharers = 0;
    for (size_t kind = 0; kind < TL_EVENT_KINDS; kind++) sharers += index->expected[kind];
    struct part *parts = choose_threads(indexed, selection, index->most_bytes / TL_MAX(sharers, 1U));
    if (!parts) return false;
    if (!is_open) tl_event_reader_open(&index->reader, index->capture, chunk, index->compressor);
    bool is_sorted = sort_by_thread(index, indexed, parts);
    tl_free(parts);
    if (!is_sorted) return false;
    drop_events(index, indexed);
    make_room(index, index->sorted.count * indexed->event_bytes);
    keep_sorted(index, indexed);
    return true;
}

/* The cache may drop the groups while a walk still lends their events. */
static void copy_groups(const struct indexed_chunk *indexed, uint32_t thread,
                        const struct tl_selection *selection, struct tl_buffer *out) {
    const struct group *groups = indexed->groups.items;
    for (size_t i = first_group(indexed, thread); i < indexed->groups.count && groups[i].thread == thread;
         i++)
        if (groups[i].last >= selection->since && groups[i].first < selection->until)
            tl_put(out, indexed->bytes.bytes + groups[i].offset, groups[i].size);
}

static uint64_t next_number(struct tl_cursor in) {
    return in.left ? tl_take_varint(&in) : UINT64_MAX;
}

bool tl_event_index_read(struct tl_chunk *chunk, const struct tl_selection *selection,
                         struct tl_buffer *storage, tl_events *events) {
    if (!serves(selection)) return false;
    struct tl_event_index *index = selection->index;
    struct indexed_chunk *indexed = indexed_of(index, chunk);
    bool is_open = !indexed->is_listed;
    if (is_open) {
        tl_event_reader_open(&index->reader, index->capture, chunk, index->compressor);
        list_threads(indexed, &index->reader.decoder);
    }
    if (!indexed->is_timed && indexed->threads.count > 1 && is_small_part(selection, &chunk->entry)) {
        if (!is_open) tl_event_reader_open(&index->reader, index->capture, chunk, index->compressor);
        time_threads(indexed, &index->reader);
        is_open = false;
    }
    if (!may_have_selected_events(indexed, selection)) return true;
    bool with_threadless = wants_threadless(indexed, selection);
    bool is_missing =
        lacks_thread(indexed, selection->threads[0]) || (with_threadless && lacks_thread(indexed, 0));
    if (is_missing && indexed->threads.count <= FEW_THREADS && indexed->misses++ < indexed->threads.count)
        return false;
    if (is_missing && !fill_cache(chunk, selection, is_open)) return false;
    indexed->last_read = ++index->reads;

    copy_groups(indexed, selection->threads[0], selection, storage);
    size_t own_size = storage->size;
    if (with_threadless) copy_groups(indexed, 0, selection, storage);
    struct tl_cursor threadless = tl_cursor_over(storage->bytes, storage->size);
    struct tl_cursor own = tl_take_cursor(&threadless, own_size);
    while (own.left || threadless.left) {
        struct tl_cursor *in =
            !threadless.left || next_number(own) < next_number(threadless) ? &own : &threadless;
        tl_take_varint(in);
        TL_EXTEND(events, events->count + 1);
        tl_take_lone_event(in, &TL_LAST(events));
    }
    return true;
}
