/* A series of events, reduced so that those which a picture cannot tell apart share a cell. Times are ticks.
 */
#ifndef TL_READER_ANALYSIS_TRACKS_CELLS_H
#define TL_READER_ANALYSIS_TRACKS_CELLS_H

#include "core/base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum { TL_PLOT_MIN, TL_PLOT_MAX, TL_PLOT_LAST, TL_CELL_FIGURES };

struct tl_cell {
    uint64_t start, end, count;
    double figures[TL_CELL_FIGURES]; /* for a plot, indexed by TL_PLOT_; otherwise sums */
    /* The event that stands for the cell: the first of the highest rank. */
    struct {
        uint64_t rank, start, duration;
        uint32_t detail;
        const char *text; /* or NULL */
    } chosen;
};

struct tl_cells {
    struct tl_cell *items; /* in order, and disjoint; they own their texts */
    size_t count, capacity;
    bool is_plot;
    uint64_t grain;        /* not 0; shorter events that begin in one step of this size are merged */
    uint64_t since, until; /* all that lies before the range may be merged, and all that lies after it */
};

/* Cells must be added in time order. Copies the start of the text. */
void tl_cells_add(struct tl_cells *cells, const struct tl_cell *cell);
/* Widens the grain until at most `most` cells are left. `most` is at least 4. */
void tl_cells_shrink(struct tl_cells *cells, size_t most);
/* The index of the first cell that does not end before `time`, or the count. */
size_t tl_cells_find(const struct tl_cells *cells, uint64_t time);
void tl_cells_release(struct tl_cells *cells);

#endif
