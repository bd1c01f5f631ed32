#include "core/format/tick/span_boxes.h"

#include "core/base/compiler.h"

/* How many grains a merged box may cover. */
enum { REACH = 16 };

void tl_box_merge(struct tl_box *box, const struct tl_box *later) {
    const uint32_t own_flags = TL_BOX_SLOW | TL_BOX_UNFINISHED;
    box->end = TL_MAX(box->end, later->end);
    box->count += later->count;
    box->flags |= later->flags & ~own_flags;
    bool one_is_slow = (box->flags ^ later->flags) & TL_BOX_SLOW;
    if (one_is_slow ? box->flags & TL_BOX_SLOW : later->longest_duration <= box->longest_duration) return;
    box->site = later->site;
    box->longest_start = later->longest_start;
    box->longest_duration = later->longest_duration;
    box->flags = (box->flags & ~own_flags) | later->flags;
}

static bool is_narrow(const struct tl_box *box, uint64_t grain) {
    return box->count > 1 || box->end - box->start < grain;
}

/* Returns whether the box was merged. */
static bool join(struct tl_box *last, const struct tl_box *box, uint64_t grain) {
    if (box->start - last->end >= grain || (box->end - last->start) / REACH >= grain ||
        !is_narrow(last, grain) || !is_narrow(box, grain))
        return false;
    tl_box_merge(last, box);
    return true;
}

void tl_box_rows_add(struct tl_box_rows *rows, size_t depth, struct tl_box box) {
    if (depth >= rows->rows.count) TL_EXTEND(&rows->rows, depth + 1);
    tl_box_row *row = &rows->rows.items[depth];
    if (row->count) {
        box.start = TL_MAX(box.start, TL_LAST(row).end);
        box.end = TL_MAX(box.end, box.start);
        if (join(&TL_LAST(row), &box, rows->grain)) return;
    }
    TL_PUSH(row, box);
    rows->boxes++;
}

void tl_box_rows_coarsen(struct tl_box_rows *rows, uint64_t grain) {
    if (grain <= rows->grain) return;
    rows->grain = grain;
    rows->boxes = 0;
    TL_EACH (row, &rows->rows) {
        size_t count = 0;
        TL_EACH (box, row)
            if (!count || !join(&row->items[count - 1], box, grain)) row->items[count++] = *box;
        row->count = count;
        rows->boxes += count;
    }
}

void tl_box_rows_trim(struct tl_box_rows *rows, size_t count) {
    for (; rows->rows.count > count; rows->rows.count--) {
        tl_box_row *row = &TL_LAST(&rows->rows);
        rows->deeper |= row->count > 0;
        rows->boxes -= row->count;
        TL_RELEASE(row);
    }
}

void tl_box_rows_release(struct tl_box_rows *rows) {
    tl_box_rows_trim(rows, 0);
    TL_RELEASE(&rows->rows);
    *rows = (struct tl_box_rows){0};
}
