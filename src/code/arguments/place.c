#include "code/arguments/place.h"

#include "core/base/compiler.h"

struct tl_byte tl_byte_after(struct tl_byte source, uint64_t distance) {
    if (source.is_loaded || source.kind == TL_BYTE_FRAME)
        source.offset = (int64_t)((uint64_t)source.offset + distance);
    else if (source.kind == TL_BYTE_CONSTANT)
        source.at = distance < TL_WORD ? (int64_t)((uint64_t)source.at >> 8 * distance) : 0;
    else if (source.kind)
        source.at = (int64_t)((uint64_t)source.at + distance);
    return source;
}

bool tl_same_byte(struct tl_byte left, struct tl_byte right) {
    return left.kind == right.kind && left.register_ == right.register_ &&
           left.is_loaded == right.is_loaded && left.at == right.at && left.offset == right.offset;
}

/* Makes the last piece longer if the new one goes on from it. */
static bool join(struct tl_piece *last, const struct tl_piece *next) {
    if (last->offset + last->size != next->offset || last->source.is_low_bit || next->source.is_low_bit)
        return false;
    if (last->source.kind == TL_BYTE_CONSTANT && next->source.kind == TL_BYTE_CONSTANT) {
        if (last->offset % TL_WORD + last->size + next->size > TL_WORD) return false;
        uint64_t own = (uint64_t)last->source.at & ~(UINT64_MAX << 8 * last->size);
        last->source.at = (int64_t)(own | (uint64_t)next->source.at << 8 * last->size);
    } else if (!tl_same_byte(tl_byte_after(last->source, last->size), next->source)) {
        return false;
    }
    last->size += next->size;
    return true;
}

void tl_place_add(struct tl_value_place *place, uint64_t offset, uint64_t size, struct tl_byte source) {
    while (size) {
        struct tl_piece next = {offset, size, source};
        uint64_t held = 0;
        TL_EACH (piece, place) {
            if (piece->offset > offset) next.size = TL_MIN(next.size, piece->offset - offset);
            if (piece->offset <= offset && offset - piece->offset < piece->size)
                held = TL_MIN(size, piece->size - (offset - piece->offset));
        }
        if (!held && !(place->count && join(&TL_LAST(place), &next))) TL_PUSH(place, next);
        uint64_t done = held ? held : next.size;
        offset += done;
        size -= done;
        source = tl_byte_after(source, done);
    }
}

struct tl_piece tl_place_at(const struct tl_value_place *place, uint64_t offset) {
    TL_EACH (piece, place) {
        uint64_t within = offset - piece->offset;
        if (piece->offset <= offset && within < piece->size)
            return (struct tl_piece){offset, piece->size - within, tl_byte_after(piece->source, within)};
    }
    return (struct tl_piece){.offset = offset};
}

static bool begins_within(const struct tl_piece *inner, const struct tl_piece *outer) {
    const struct tl_byte *own = &inner->source, *other = &outer->source;
    uint64_t distance = own->is_loaded ? (uint64_t)own->offset - (uint64_t)other->offset
                                       : (uint64_t)own->at - (uint64_t)other->at;
    return distance < outer->size && tl_same_byte(*own, tl_byte_after(*other, distance));
}

bool tl_pieces_overlap(const struct tl_piece *left, const struct tl_piece *right) {
    return left->source.kind > TL_BYTE_CONSTANT && (begins_within(left, right) || begins_within(right, left));
}
