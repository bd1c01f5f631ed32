#include "reader/analysis/tracks/cells.h"

#include "core/base/search.h"
#include "core/base/text.h"

#include <string.h>

enum { LONGEST_TEXT = 200 };

static void choose(struct tl_cell *cell, const struct tl_cell *from) {
    const char *text = from->chosen.text;
    cell->chosen = from->chosen;
    if (!text) return;
    size_t length = strnlen(text, LONGEST_TEXT + 1);
    cell->chosen.text =
        length > LONGEST_TEXT ? tl_format("%.*s...", LONGEST_TEXT - 3, text) : tl_strdup(text);
}

static bool stands_alone(const struct tl_cells *cells, const struct tl_cell *cell) {
    return cell->count == 1 && cell->end - cell->start > cells->grain && cell->end >= cells->since &&
           cell->start < cells->until;
}

static bool joins(const struct tl_cells *cells, const struct tl_cell *last, const struct tl_cell *cell) {
    if (cell->start <= last->start || cell->start < last->end) return true;
    if (cell->end < cells->since || last->start >= cells->until) return true;
    if (last->end < cells->since || cell->start >= cells->until) return false;
    return !stands_alone(cells, cell) && last->start / cells->grain == cell->start / cells->grain;
}

void tl_cells_add(struct tl_cells *cells, const struct tl_cell *cell) {
    if (!cells->count || !joins(cells, &TL_LAST(cells), cell)) {
        TL_PUSH(cells, *cell);
        choose(&TL_LAST(cells), cell);
        return;
    }
    struct tl_cell *last = &TL_LAST(cells);
    last->end = TL_MAX(last->end, cell->end);
    last->count += cell->count;
    if (cells->is_plot) {
        last->figures[TL_PLOT_MIN] = TL_MIN(last->figures[TL_PLOT_MIN], cell->figures[TL_PLOT_MIN]);
        last->figures[TL_PLOT_MAX] = TL_MAX(last->figures[TL_PLOT_MAX], cell->figures[TL_PLOT_MAX]);
        last->figures[TL_PLOT_LAST] = cell->figures[TL_PLOT_LAST];
    } else {
        for (size_t i = 0; i < TL_CELL_FIGURES; i++) last->figures[i] += cell->figures[i];
    }
    if (cell->chosen.rank <= last->chosen.rank) return;
    tl_free((void *)last->chosen.text);
    choose(last, cell);
}

void tl_cells_shrink(struct tl_cells *cells, size_t most) {
    while (cells->count > most && cells->grain <= UINT64_MAX / 2) {
        struct tl_cells fine = *cells;
        /* A grain far below the usual distance would merge next to nothing. */
        uint64_t distance = (TL_LAST(&fine).start - fine.items->start) / fine.count;
        *cells = (struct tl_cells){.is_plot = fine.is_plot, .since = fine.since, .until = fine.until};
        cells->grain = fine.grain * 2;
        while (cells->grain < distance / 16) cells->grain *= 2;
        TL_EACH (cell, &fine) tl_cells_add(cells, cell);
        tl_cells_release(&fine);
    }
}

size_t tl_cells_find(const struct tl_cells *cells, uint64_t time) {
    return TL_FIRST_WHERE(i, cells->count, cells->items[i].end >= time);
}

void tl_cells_release(struct tl_cells *cells) {
    TL_EACH (cell, cells) tl_free((void *)cell->chosen.text);
    TL_RELEASE(cells);
}
