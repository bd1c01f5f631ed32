#include "core/ring/pieces.h"

#include "core/base/compiler.h"
#include "core/base/mapping.h"

/* A place is a number of pages into a segment, above one more than that segment's number. */
enum { PAGE = TL_MAX_PAGE_SIZE, SEGMENT_BITS = 3 };

/* The shares of a limited address space that a segment may take for a moment, and larger buffers for good. */
enum { SEGMENT_SHARE = 4, BUFFER_SHARE = 32 };

/* After mlockall(MCL_FUTURE), mapping a segment fills all of it. */
enum { LARGEST_LOCKED_SEGMENT = 16 << 20 };

static size_t bytes_in(uint32_t piece) {
    if (piece < TL_PIECE_MEDIUM) return sizeof(struct tl_ring_piece);
    if (piece < TL_RING_PIECES) return tl_buffer_size(piece < TL_PIECE_LARGE ? 1 : 2);
    if (piece < TL_PIECE_SITE_BUCKETS) return TL_MAILBOX_SIZE;
    if (piece < TL_PIECE_ARGUMENTS) return TL_SITE_PIECE_SIZE;
    switch (piece) {
    case TL_PIECE_ARGUMENTS: return sizeof(struct tl_argument_table);
    case TL_PIECE_RUNTIME_TABLE: return sizeof(struct tl_runtime_table);
    case TL_PIECE_SITES_OFF: return TL_MAX_SITES_OFF * sizeof(uint32_t);
    default: return sizeof(struct tl_timer_slot);
    }
}

size_t tl_piece_size(uint32_t piece) {
    return TL_ROUND_UP(bytes_in(piece), PAGE);
}

/* A second mapping of a shared one, which may be longer. */
static long map_again(const void *start, size_t size) {
    return TL_SYSCALL(mremap, (long)start, 0, (long)size, MREMAP_MAYMOVE);
}

bool tl_arena_map_segment(struct tl_arena_view *view, uint32_t segment) {
    uint32_t size = view->arena->segments[segment].size;
    if (size <= PAGE || size > view->address_limit / SEGMENT_SHARE) return false;
    int id = view->arena->segments[segment].id;
    long start = TL_SYSCALL(shmat, id, 0, 0);
    if (tl_syscall_failed(start)) return false;
    if (!view->keeps_segments_whole) tl_pages_unmap((uint8_t *)start + PAGE, size - PAGE);
    /* Later mappings inherit this. */
    TL_SYSCALL(madvise, start, view->keeps_segments_whole ? size : PAGE, MADV_DONTDUMP);
    view->segments[segment] = (struct tl_segment_view){(uint8_t *)start, size, id};
    return true;
}

int tl_arena_map(struct tl_arena_view *view, int id) {
    long header = TL_SYSCALL(shmat, id, 0, 0);
    if (tl_syscall_failed(header)) return (int)header;
    struct tl_arena *arena = (struct tl_arena *)header;
    if (arena->version != TL_ARENA_VERSION) {
        TL_SYSCALL(shmdt, header);
        return -EPROTO;
    }
    bool is_locked = tl_pages_unlock(arena, sizeof *arena);
    __builtin_memset(view, 0, sizeof *view);
    view->arena = arena;
    view->id = id;
    view->clock = (enum tl_clock)arena->clock;
    view->origin = arena->origin;
    view->large_buffers = TL_MIN(arena->large_buffers, TL_MAX_LARGE_BUFFERS);
    view->address_limit = tl_address_space_limit();
    /* qemu and Valgrind make no second mappings. */
    long trial = map_again(arena, PAGE);
    view->keeps_segments_whole = tl_syscall_failed(trial);
    if (!view->keeps_segments_whole) tl_pages_unmap((void *)trial, PAGE);
    for (uint32_t segment = 0; segment < TL_SEGMENTS; segment++)
        if (!is_locked || arena->segments[segment].size <= LARGEST_LOCKED_SEGMENT)
            tl_arena_map_segment(view, segment);
    return 0;
}

void tl_arena_each_mapping(const struct tl_arena_view *view,
                           void (*visit)(void *context, void *start, size_t size), void *context) {
    for (uint32_t piece = 0; piece < TL_PIECES && !view->keeps_segments_whole; piece++)
        if (view->pieces[piece]) visit(context, view->pieces[piece], tl_piece_size(piece));
    for (const struct tl_segment_view *segment = view->segments; segment < view->segments + TL_SEGMENTS;
         segment++)
        if (segment->start) visit(context, segment->start, view->keeps_segments_whole ? segment->size : PAGE);
    visit(context, view->arena, sizeof *view->arena);
}

/* An emulator keeps its own list of segments. */
static void unmap(void *is_segment, void *start, size_t size) {
    if (*(const bool *)is_segment)
        TL_SYSCALL(shmdt, (long)start);
    else
        tl_pages_unmap(start, size);
}

void tl_arena_unmap(const struct tl_arena_view *view) {
    tl_arena_each_mapping(view, unmap, &(bool){view->keeps_segments_whole});
}

/* Replaces the piece with blank pages in one step. If that fails, the piece stays. */
static void put_blank_over(void *start, size_t size) {
    void *blank = tl_pages_map(size);
    if (blank && tl_syscall_failed(TL_SYSCALL(mremap, (long)blank, (long)size, (long)size,
                                              MREMAP_MAYMOVE | MREMAP_FIXED, (long)start)))
        tl_pages_unmap(blank, size);
}

void tl_arena_retire(struct tl_arena_view *view, void *blanks[TL_RING_PIECES]) {
    for (uint32_t piece = 0; piece < TL_RING_PIECES && !view->keeps_segments_whole; piece++) {
        if (blanks[piece]) tl_pages_unmap(blanks[piece], tl_piece_size(piece));
        blanks[piece] = atomic_exchange(&view->pieces[piece], NULL);
        if (blanks[piece]) put_blank_over(blanks[piece], tl_piece_size(piece));
    }
    tl_arena_unmap(view);
}

static uint32_t segment_of(uint32_t place) {
    return place % (1U << SEGMENT_BITS) - 1;
}

static size_t offset_of(uint32_t place) {
    return (size_t)(place >> SEGMENT_BITS) * PAGE;
}

static bool is_within_reach(const struct tl_arena_view *view, uint32_t place, size_t size) {
    return segment_of(place) < TL_SEGMENTS &&
           offset_of(place) + size <= view->segments[segment_of(place)].size;
}

bool tl_arena_has_piece(const struct tl_arena_view *view, uint32_t piece) {
    return view->pieces[piece] || is_within_reach(view, view->arena->places[piece], tl_piece_size(piece));
}

bool tl_arena_has_sound_places(const struct tl_arena_view *view) {
    for (uint32_t segment = 0; segment < TL_SEGMENTS; segment++)
        if ((size_t)view->arena->segment_pages_used[segment] * PAGE > view->segments[segment].size)
            return false;
    for (uint32_t piece = 0; piece < TL_PIECES; piece++)
        if ((view->pieces[piece] || view->arena->places[piece]) &&
            !is_within_reach(view, view->arena->places[piece], tl_piece_size(piece)))
            return false;
    return true;
}

/* 0 if there is no room. A piece takes at most half of a segment, so that the first holds some of each kind.
 */
static uint32_t find_room(const struct tl_arena_view *view, size_t size) {
    for (uint32_t segment = 0; segment < TL_SEGMENTS; segment++) {
        _Atomic uint32_t *used = &view->arena->segment_pages_used[segment];
        size_t room = view->segments[segment].size;
        for (uint32_t pages = *used; 2 * size <= room && (size_t)pages * PAGE + size <= room;)
            if (atomic_compare_exchange_weak(used, &pages, pages + (uint32_t)(size / PAGE)))
                return pages << SEGMENT_BITS | (segment + 1);
    }
    return 0;
}

static uint32_t place_of(const struct tl_arena_view *view, uint32_t piece) {
    uint32_t place = view->arena->places[piece];
    if (place) return place;
    uint32_t room = find_room(view, tl_piece_size(piece));
    return atomic_compare_exchange_strong(&view->arena->places[piece], &place, room) ? room : place;
}

static uint8_t *map_place(const struct tl_arena_view *view, uint32_t place, size_t size) {
    uint8_t *first_page = view->segments[segment_of(place)].start;
    size_t offset = offset_of(place);
    if (view->keeps_segments_whole) return first_page + offset;
    if (!view->is_confined) tl_pages_unlock(first_page, PAGE);
    long start = map_again(first_page, offset + size);
    if (tl_syscall_failed(start)) return NULL;
    if (offset) tl_pages_unmap((void *)start, offset);
    return (uint8_t *)start + offset;
}

/* A ring can do without a larger buffer. The recorder cannot, once a guest has one. */
static bool can_afford(struct tl_arena_view *view, size_t size) {
    if (view->is_recorder) return true;
    uint64_t limit = view->is_confined ? view->address_limit : tl_address_space_limit();
    return view->buffer_bytes + size <= limit / BUFFER_SHARE;
}

void *tl_arena_map_piece(const struct tl_arena_view *shown, uint32_t piece) {
    struct tl_arena_view *view = (struct tl_arena_view *)shown;
    size_t size = tl_piece_size(piece);
    bool is_buffer = piece >= TL_PIECE_MEDIUM && piece < TL_RING_PIECES;
    if (!view->keeps_segments_whole && (view->is_sealed || (is_buffer && !can_afford(view, size))))
        return NULL;
    uint32_t place = place_of(view, piece);
    void *mapped = is_within_reach(view, place, size) ? map_place(view, place, size) : NULL;
    void *other = NULL;
    if (mapped && !atomic_compare_exchange_strong(&view->pieces[piece], &other, mapped)) {
        if (!view->keeps_segments_whole) tl_pages_unmap(mapped, size);
        return other;
    }
    if (mapped && is_buffer) view->buffer_bytes += size;
    return mapped;
}
