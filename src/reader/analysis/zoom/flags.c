#include "reader/analysis/zoom/flags.h"

#include "core/base/compiler.h"
#include "core/base/search.h"

/* A split leaves the later part this many spans if it can, as that part may be split again. */
enum { SPARE_SPANS = 16 };

struct tl_box *tl_box_holding(struct tl_box_rows *rows, size_t depth, const struct tl_placed_call *call) {
    if (depth >= rows->rows.count) return NULL;
    tl_box_row *row = &rows->rows.items[depth];
    uint64_t middle = call->start + call->duration / 2;
    size_t after = TL_FIRST_WHERE(i, row->count, row->items[i].start > middle);
    return after && row->items[after - 1].end >= middle ? &row->items[after - 1] : NULL;
}

static void name_after(struct tl_box *box, const struct tl_slow_call *slow) {
    box->flags = (box->flags & ~(uint32_t)TL_BOX_UNFINISHED) | TL_BOX_SLOW;
    box->site = slow->site;
    box->longest_start = slow->call.start;
    box->longest_duration = slow->call.duration;
}

/* Cuts a slow box where a later slow call starts, and shares out its count by time. Returns the later part.
 */
static struct tl_box *split(struct tl_box_rows *rows, size_t depth, struct tl_box *box, uint64_t time) {
    struct tl_box later = *box;
    uint64_t share = (uint64_t)((__uint128_t)box->count * (box->end - time) / (box->end - box->start));
    later.start = box->end = time;
    later.count = TL_MIN(TL_MAX(share, (uint64_t)SPARE_SPANS), box->count - 1);
    later.flags = box->flags |= TL_BOX_ROUGH;
    box->count -= later.count;
    if (box->count == 1) {
        box->start = TL_MAX(box->start, box->longest_start);
        box->end = TL_MIN(box->end, box->start + box->longest_duration);
    }
    tl_box_row *row = &rows->rows.items[depth];
    size_t place = (size_t)(box - row->items) + 1;
    TL_PUSH(row, later);
    memmove(&row->items[place + 1], &row->items[place], (row->count - 1 - place) * sizeof later);
    row->items[place] = later;
    rows->boxes++;
    return &row->items[place];
}

static void flag(struct tl_box_rows *rows, size_t depth, struct tl_box *box,
                 const struct tl_slow_call *slow) {
    uint64_t start = slow->call.start;
    if (!(box->flags & TL_BOX_SLOW)) {
        name_after(box, slow);
    } else if (box->count > 1 && start > TL_MAX(box->start, box->longest_start) && start < box->end) {
        name_after(split(rows, depth, box, start), slow);
    }
}

void tl_flag_slow_span(struct tl_box_rows *rows, const struct tl_slow_call *slow) {
    struct tl_box *box = tl_box_holding(rows, slow->call.depth, &slow->call);
    if (box && (box->count > 1 || box->site == slow->site)) flag(rows, slow->call.depth, box, slow);
}

/* A mark's row is not recorded. Use the box that was named after it, or else any that may hold it. */
void tl_flag_slow_mark(struct tl_box_rows *rows, const struct tl_slow_call *slow) {
    const struct tl_placed_call *call = &slow->call;
    struct tl_box *found = NULL;
    size_t found_depth = 0;
    for (size_t depth = 0; depth < rows->rows.count; depth++) {
        struct tl_box *box = tl_box_holding(rows, depth, call);
        if (!box || box->start > call->start || box->end < call->start + call->duration) continue;
        bool is_named = box->site == slow->site && box->longest_start == call->start;
        if (!is_named && (found || box->count == 1)) continue;
        found = box;
        found_depth = depth;
    }
    if (found) flag(rows, found_depth, found, slow);
}

void tl_add_deep_slow_span(struct tl_box_rows *rows, size_t depth, const struct tl_slow_call *slow,
                           uint32_t flags) {
    const struct tl_placed_call *call = &slow->call;
    struct tl_box box = tl_box_of(slow->site, call->start, call->start + call->duration, flags | TL_BOX_SLOW);
    TL_EXTEND(&rows->rows, depth + 1);
    tl_box_row *row = &rows->rows.items[depth];
    if (row->count && TL_LAST(row).end > box.start) {
        tl_box_merge(&TL_LAST(row), &box);
    } else {
        TL_PUSH(row, box);
        rows->boxes++;
    }
}
