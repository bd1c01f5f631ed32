#include "core/capture/event_walk.h"

#include "core/capture/event_index.h"
#include "core/capture/event_reader.h"

#include <stdlib.h>

enum { MAX_LOADED_BYTES = 256 << 20, MAX_LOADED_CHUNKS = 1024 };

/* A chunk's selected events, and the memory that they borrow from. */
struct loaded_chunk {
    tl_events events;
    TL_ARRAY(const struct tl_event *) order;
    size_t taken, bytes;
    uint64_t offset;
    struct tl_event_reader reader;
    struct tl_buffer lone_events; /* from the index, in place of the reader */
};

struct tl_event_walk {
    const struct tl_capture *capture;
    struct tl_selection selection;
    struct tl_compressor *compressor;
    TL_ARRAY(struct tl_chunk *) chunks; /* by their first time */
    size_t next_chunk, loaded_bytes;
    TL_ARRAY(struct loaded_chunk) loaded;
};

bool tl_capture_has_events(const struct tl_capture *capture, uint32_t kinds) {
    for (uint32_t kind = 0; kind < TL_EVENT_KINDS; kind++) {
        struct tl_chunk_run run = tl_capture_chunks(capture, TL_CHUNK_EVENTS + kind);
        if ((kinds & TL_EVENT_BIT(kind)) && run.begin < run.end) return true;
    }
    return false;
}

static int compare_chunks(const void *left, const void *right) {
    const struct tl_chunk *a = *(struct tl_chunk *const *)left;
    const struct tl_chunk *b = *(struct tl_chunk *const *)right;
    return a->entry.first != b->entry.first ? TL_COMPARE(a->entry.first, b->entry.first) : TL_COMPARE(a, b);
}

struct tl_event_walk *tl_event_walk_new(const struct tl_capture *capture,
                                        const struct tl_selection *selection, uint32_t kinds) {
    struct tl_event_walk *walk = TL_NEW(struct tl_event_walk);
    walk->capture = capture;
    walk->selection = *selection;
    walk->compressor = tl_compressor_new();
    for (uint32_t kind = 0; kind < TL_EVENT_KINDS; kind++) {
        if (!(kinds & TL_EVENT_BIT(kind))) continue;
        struct tl_chunk_run run = tl_capture_chunks(capture, TL_CHUNK_EVENTS + kind);
        size_t earlier = walk->chunks.count;
        for (struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++)
            if (chunk->entry.last >= selection->since && chunk->entry.first < selection->until &&
                !tl_event_index_rules_out(chunk, selection))
                TL_PUSH(&walk->chunks, chunk);
        tl_event_index_expect(selection, kind, walk->chunks.count - earlier);
    }
    TL_SORT(&walk->chunks, compare_chunks);
    return walk;
}

static bool selects(const struct tl_selection *selection, const struct tl_event *event) {
    return tl_selects_interval(selection, event->time, event->duration) &&
           tl_selects_thread(selection, event->thread);
}

static int compare_events(const void *left, const void *right) {
    const struct tl_event *a = *(const struct tl_event *const *)left;
    const struct tl_event *b = *(const struct tl_event *const *)right;
    return a->time != b->time ? TL_COMPARE(a->time, b->time) : TL_COMPARE(a, b);
}

static void put_in_order(struct loaded_chunk *loaded) {
    bool sorted = true;
    TL_EACH (event, &loaded->events) {
        sorted &= !loaded->order.count || TL_LAST(&loaded->order)->time <= event->time;
        TL_PUSH(&loaded->order, event);
    }
    if (!sorted) TL_SORT(&loaded->order, compare_events);
}

static bool has_selected_thread(const struct tl_event_decoder *decoder,
                                const struct tl_selection *selection) {
    struct tl_thread_runs runs = tl_event_decoder_threads(decoder);
    for (struct tl_thread_run run; tl_next_thread_run(&runs, &run);)
        if (tl_selects_thread(selection, run.thread)) return true;
    return false;
}

static void load(struct tl_event_walk *walk, struct tl_chunk *chunk) {
    const struct tl_selection *selection = &walk->selection;
    struct loaded_chunk loaded = {.offset = chunk->entry.offset};
    struct tl_event event;
    if (tl_event_index_read(chunk, selection, &loaded.lone_events, &loaded.events)) {
        size_t kept = 0;
        TL_EACH (cached, &loaded.events)
            if (selects(selection, cached)) loaded.events.items[kept++] = *cached;
        loaded.events.count = kept;
    } else {
        tl_event_reader_open(&loaded.reader, walk->capture, chunk, walk->compressor);
        bool is_wanted = !selection->threads || has_selected_thread(&loaded.reader.decoder, selection);
        while (is_wanted && tl_event_reader_next(&loaded.reader, &event))
            if (selects(selection, &event)) TL_PUSH(&loaded.events, event);
    }
    put_in_order(&loaded);

    loaded.bytes = tl_event_reader_bytes(&loaded.reader) + loaded.lone_events.capacity +
                   loaded.events.capacity * sizeof event;
    walk->loaded_bytes += loaded.bytes;
    TL_PUSH(&walk->loaded, loaded);
}

static void unload(struct tl_event_walk *walk, struct loaded_chunk *loaded) {
    walk->loaded_bytes -= loaded->bytes;
    TL_RELEASE(&loaded->events);
    TL_RELEASE(&loaded->order);
    tl_event_reader_release(&loaded->reader);
    tl_buffer_release(&loaded->lone_events);
    *loaded = walk->loaded.items[--walk->loaded.count];
}

static uint64_t next_time(const struct loaded_chunk *loaded) {
    return loaded->order.items[loaded->taken]->time;
}

/* The chunk whose event is next, or NULL. Drops those that are used up. */
static struct loaded_chunk *earliest(struct tl_event_walk *walk) {
    for (size_t i = walk->loaded.count; i--;)
        if (walk->loaded.items[i].taken == walk->loaded.items[i].order.count)
            unload(walk, &walk->loaded.items[i]);
    struct loaded_chunk *best = NULL;
    TL_EACH (loaded, &walk->loaded)
        if (!best || next_time(loaded) < next_time(best) ||
            (next_time(loaded) == next_time(best) && loaded->offset < best->offset))
            best = loaded;
    return best;
}

const struct tl_event *tl_event_walk_next(struct tl_event_walk *walk) {
    struct loaded_chunk *best = earliest(walk);
    for (; walk->next_chunk < walk->chunks.count; best = earliest(walk)) {
        struct tl_chunk *chunk = walk->chunks.items[walk->next_chunk];
        bool full = walk->loaded_bytes >= MAX_LOADED_BYTES || walk->loaded.count >= MAX_LOADED_CHUNKS;
        if (best && (full || chunk->entry.first > next_time(best))) break;
        tl_selection_progress(&walk->selection, walk->next_chunk++, walk->chunks.count);
        load(walk, chunk);
    }
    return best ? best->order.items[best->taken++] : NULL;
}

void tl_event_walk_free(struct tl_event_walk *walk) {
    while (walk->loaded.count) unload(walk, &TL_LAST(&walk->loaded));
    TL_RELEASE(&walk->loaded);
    TL_RELEASE(&walk->chunks);
    tl_compressor_free(walk->compressor);
    tl_free(walk);
}
