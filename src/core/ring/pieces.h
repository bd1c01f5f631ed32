/* Maps the arena a piece at a time, for the recorder and for guests. A program may have little address space,
 * or lock all that it has mapped.
 *
 * The pieces lie in a few System V segments of growing size. Whoever first needs a piece gives it a place, in
 * the smallest segment that has room. A process keeps one page of each segment, and has mremap make a second
 * mapping from that. This takes no descriptor and no permission, so it still works after chroot, setuid or
 * unshare.
 *
 * Any thread, also in a signal handler. Calls no library. */
#ifndef TL_CORE_RING_PIECES_H
#define TL_CORE_RING_PIECES_H

#include "core/ring/arena.h"

size_t tl_piece_size(uint32_t piece);

/* Maps the header with that id, and the segments that it names. Returns 0 or a negative errno: -EPROTO if the
 * arena is of another version. */
int tl_arena_map(struct tl_arena_view *view, int id);
/* The same for one more segment, in a view that has its header. False if it is out of reach. */
bool tl_arena_map_segment(struct tl_arena_view *view, uint32_t segment);
/* Only once no thread can use it. */
void tl_arena_unmap(const struct tl_arena_view *view);
/* The same after the kernel has restarted all inline writes. One of them may still be in a page fault, which
 * would kill the process if it found no memory. So blank pages take the rings' places, until the next call.
 */
void tl_arena_retire(struct tl_arena_view *view, void *blanks[TL_RING_PIECES]);
void tl_arena_each_mapping(const struct tl_arena_view *view,
                           void (*visit)(void *context, void *start, size_t size), void *context);

/* Whether some process has given it a place. */
bool tl_arena_has_piece(const struct tl_arena_view *view, uint32_t piece);
/* For the recorder, which has every segment. False if a stray write has spoilt where the pieces lie. */
bool tl_arena_has_sound_places(const struct tl_arena_view *view);
void *tl_arena_map_piece(const struct tl_arena_view *view, uint32_t piece);

/* NULL if this process cannot have it. */
static inline void *tl_arena_piece(const struct tl_arena_view *view, uint32_t piece) {
    void *mapped = view->pieces[piece];
    return mapped ? mapped : tl_arena_map_piece(view, piece);
}

/* The piece that holds a buffer. */
static inline uint32_t tl_buffer_piece(uint32_t size_class, uint32_t index) {
    if (size_class == 0) return TL_PIECE_RINGS + index / TL_RINGS_IN_PIECE;
    return (size_class == 1 ? TL_PIECE_MEDIUM : TL_PIECE_LARGE) + index;
}

/* These two are NULL likewise. */
static inline uint8_t *tl_arena_buffer(const struct tl_arena_view *view, uint32_t size_class,
                                       uint32_t index) {
    void *piece = tl_arena_piece(view, tl_buffer_piece(size_class, index));
    return piece && !size_class ? ((struct tl_ring_piece *)piece)->buffers[index % TL_RINGS_IN_PIECE] : piece;
}

static inline struct tl_ring *tl_arena_ring(const struct tl_arena_view *view, uint32_t index) {
    struct tl_ring_piece *piece = tl_arena_piece(view, tl_buffer_piece(0, index));
    return piece ? &piece->rings[index % TL_RINGS_IN_PIECE] : NULL;
}

#endif
