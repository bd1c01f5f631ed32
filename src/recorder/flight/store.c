#include "recorder/flight/store.h"

#include <stdlib.h>
#include <string.h>

void tl_held_chunk_let_go(struct tl_held_chunk *chunk) {
    if (!--chunk->holders) tl_free(chunk);
}

bool tl_held_chunk_overlaps(const struct tl_held_chunk *chunk, const struct tl_time_ranges *ranges) {
    return tl_time_ranges_find(ranges, chunk->entry.first, chunk->is_open ? UINT64_MAX : chunk->entry.last);
}

static size_t cost_of(const struct tl_held_chunk *chunk) {
    return sizeof *chunk + chunk->entry.size;
}

void tl_flight_store_add(struct tl_flight_store *store, const struct tl_chunk_entry *entry,
                         const void *payload, bool leaves_spans_open) {
    struct tl_held_chunk *chunk = tl_alloc(1, sizeof *chunk + entry->size);
    *chunk = (struct tl_held_chunk){.entry = *entry, .holders = 1, .is_open = leaves_spans_open};
    memcpy(chunk->payload, payload, entry->size);
    TL_PUSH(&store->chunks, chunk);
    if (entry->kind != TL_CHUNK_SPANS) return;
    struct tl_held_chunk *before = (void *)(uintptr_t)tl_map_get(&store->open, entry->thread);
    if (before) before->is_open = false;
    tl_map_set(&store->open, entry->thread, leaves_spans_open ? (uintptr_t)chunk : 0);
}

bool tl_flight_store_add_window(struct tl_flight_store *store, struct tl_kept_window window) {
    window.range.since = TL_MAX(window.range.since, store->whole_since);
    if (window.range.since >= window.range.until) return false;
    struct tl_kept_window *lowest = NULL;
    size_t count = 0;
    TL_EACH (other, &store->windows) {
        if (other->cause != window.cause) continue;
        count++;
        if (!lowest || other->rank < lowest->rank) lowest = other;
    }
    if (!lowest || count < TL_WINDOWS_A_CAUSE) {
        TL_PUSH(&store->windows, window);
        return true;
    }
    if (window.rank <= lowest->rank) return false;
    *lowest = window;
    return true;
}

static int by_start(const void *left, const void *right) {
    const struct tl_time_range *a = left;
    const struct tl_time_range *b = right;
    return TL_COMPARE(a->since, b->since);
}

struct tl_time_ranges tl_flight_store_ranges(const struct tl_flight_store *store, uint64_t now) {
    struct tl_time_ranges ranges = {0};
    TL_EACH (window, &store->windows)
        if (window->range.since < now)
            TL_PUSH(&ranges, (struct tl_time_range){window->range.since, TL_MIN(window->range.until, now)});
    TL_SORT(&ranges, by_start);
    size_t count = 0;
    TL_EACH (range, &ranges) {
        if (count && range->since <= ranges.items[count - 1].until)
            ranges.items[count - 1].until = TL_MAX(ranges.items[count - 1].until, range->until);
        else
            ranges.items[count++] = *range;
    }
    ranges.count = count;
    return ranges;
}

static void drop_lowest_window(struct tl_flight_store *store) {
    struct tl_kept_window *lowest = store->windows.items;
    TL_EACH (window, &store->windows)
        if (window->rank < lowest->rank) lowest = window;
    *lowest = store->windows.items[--store->windows.count];
}

/* Returns the windows' ranges, and gives the size of the chunks outside them. */
static struct tl_time_ranges fit_windows(struct tl_flight_store *store, size_t *outside) {
    for (;; drop_lowest_window(store)) {
        struct tl_time_ranges ranges = tl_flight_store_ranges(store, UINT64_MAX);
        size_t inside = *outside = 0;
        TL_EACH (chunk, &store->chunks)
            *(tl_held_chunk_overlaps(*chunk, &ranges) ? &inside : outside) += cost_of(*chunk);
        if (inside <= TL_WINDOW_BYTES || store->windows.count <= 1) return ranges;
        TL_RELEASE(&ranges);
    }
}

void tl_flight_store_expire(struct tl_flight_store *store, uint64_t horizon) {
    size_t recent = 0;
    struct tl_time_ranges ranges = fit_windows(store, &recent);
    size_t kept = 0;
    TL_EACH (item, &store->chunks) {
        struct tl_held_chunk *chunk = *item;
        bool is_old = chunk->entry.last < horizon;
        if (chunk->is_open || tl_held_chunk_overlaps(chunk, &ranges) ||
            (!is_old && recent <= TL_RECENT_BYTES)) {
            store->chunks.items[kept++] = chunk;
            continue;
        }
        store->overflowed |= !is_old;
        store->whole_since = TL_MAX(store->whole_since, chunk->entry.last + 1);
        recent -= cost_of(chunk);
        tl_held_chunk_let_go(chunk);
    }
    store->chunks.count = kept;
    TL_RELEASE(&ranges);
}

void tl_flight_store_release(struct tl_flight_store *store) {
    TL_EACH (chunk, &store->chunks) tl_held_chunk_let_go(*chunk);
    TL_RELEASE(&store->chunks);
    TL_RELEASE(&store->windows);
    tl_map_release(&store->open);
}
