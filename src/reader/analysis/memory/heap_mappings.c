/* Replays anonymous mappings, which may be split, overlaid and moved. */
#include "reader/analysis/memory/heap_replay.h"

#include "core/base/search.h"

#include <string.h>

/* The first mapping that begins below `address`. */
static size_t first_below(const struct tl_replayed_process *process, uint64_t address) {
    return TL_FIRST_WHERE(i, process->mappings.count, process->mappings.items[i].address < address);
}

static void insert_mapping(struct tl_replayed_process *process, struct tl_replayed_block mapping) {
    if (!mapping.size) return;
    size_t at = first_below(process, mapping.address);
    TL_PUSH(&process->mappings, mapping);
    struct tl_replayed_block *items = process->mappings.items;
    memmove(items + at + 1, items + at, (process->mappings.count - 1 - at) * sizeof mapping);
    items[at] = mapping;
}

static struct tl_replayed_block part_of(struct tl_replayed_block mapping, uint64_t start, uint64_t end) {
    mapping.address = start;
    mapping.size = end - start;
    return mapping;
}

static void unmap(struct tl_heap_replay *replay, struct tl_extent range) {
    struct tl_replayed_process *process = replay->process;
    size_t first = first_below(process, range.end), after = first;
    struct tl_replayed_block above = {0}, below = {0}, *items = process->mappings.items;
    for (; after < process->mappings.count && items[after].address + items[after].size > range.start;
         after++) {
        const struct tl_replayed_block *old = &items[after];
        uint64_t old_end = old->address + old->size;
        tl_heap_give_back(replay, old, TL_MIN(old_end, range.end) - TL_MAX(old->address, range.start));
        if (old_end > range.end) above = part_of(*old, range.end, old_end);
        if (old->address < range.start) below = part_of(*old, old->address, range.start);
    }
    if (first == after) return;
    memmove(items + first, items + after, (process->mappings.count - after) * sizeof *items);
    process->mappings.count -= after - first;
    insert_mapping(process, above);
    insert_mapping(process, below);
}

/* An unmapping of size 0 leaves the mapping where it is, for an mremap that makes a second. */
static void take_unmapping(struct tl_heap_replay *replay, struct tl_extent range) {
    const struct tl_replayed_process *process = replay->process;
    struct tl_replayed_thread *thread = replay->thread;
    struct tl_extent old = thread->unmapped =
        (struct tl_extent){range.start, TL_MAX(range.end, range.start + 1)};
    thread->pieces.count = 0;
    for (size_t i = first_below(process, old.end); i < process->mappings.count; i++) {
        const struct tl_replayed_block *mapping = &process->mappings.items[i];
        struct tl_extent piece = {TL_MAX(mapping->address, old.start),
                                  TL_MIN(mapping->address + mapping->size, old.end)};
        if (piece.end <= old.start) break;
        if (thread->pieces.count && TL_LAST(&thread->pieces).start == piece.end)
            TL_LAST(&thread->pieces).start = piece.start;
        else
            TL_PUSH(&thread->pieces, piece);
    }
    if (range.end > range.start) unmap(replay, range);
}

static void map(struct tl_heap_replay *replay, uint64_t address, uint64_t size) {
    insert_mapping(replay->process, tl_heap_begin_block(replay, TL_MEMORY_MAPPED, address, size));
}

/* Only the anonymous pieces move to the new address. The piece at the old end grows to the new size. */
static void remap(struct tl_heap_replay *replay, uint64_t address, uint64_t size) {
    struct tl_replayed_thread *thread = replay->thread;
    TL_EACH (piece, &thread->pieces) {
        uint64_t start = piece->start - thread->unmapped.start;
        uint64_t end =
            piece->end == thread->unmapped.end ? size : TL_MIN(piece->end - thread->unmapped.start, size);
        if (start < end) map(replay, address + start, end - start);
    }
    thread->pieces.count = 0;
}

void tl_heap_take_mapping(struct tl_heap_replay *replay) {
    const struct tl_allocation_event *event = &replay->event->allocation;
    struct tl_extent range = {event->address, event->address + event->size};
    if (event->action == TL_UNMAPPED) {
        take_unmapping(replay, range);
        return;
    }
    unmap(replay, range);
    (event->action == TL_MAPPED ? map : remap)(replay, event->address, event->size);
}
