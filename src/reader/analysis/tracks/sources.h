/* Says which track each thing in a capture belongs on, and makes a cell of it. Times are ticks. */
#ifndef TL_READER_ANALYSIS_TRACKS_SOURCES_H
#define TL_READER_ANALYSIS_TRACKS_SOURCES_H

#include "core/capture/capture.h"
#include "core/capture/selection.h"
#include "reader/analysis/tracks/cells.h"

/* viewer/src/api/tracks.ts says what the figures, the detail and the text of each are. */
enum tl_track_kind {
    TL_TRACK_FRAMES,
    TL_TRACK_SWITCHES,
    TL_TRACK_SAMPLES,
    TL_TRACK_PAUSES,
    TL_TRACK_IO,
    TL_TRACK_INSTANTS,
    TL_TRACK_LOGS,
    TL_TRACK_LOSSES,
    TL_TRACK_NOT_KEPT,
    TL_TRACK_COUNTER, /* from here on, plots */
    TL_TRACK_RATE,    /* a polled total's growth per second */
    TL_TRACK_VALUE,
    TL_TRACK_HEAP,
    TL_TRACK_MANAGED_HEAP,
    TL_TRACK_KINDS
};

struct tl_track_name {
    enum tl_track_kind kind;
    uint32_t process, thread; /* each may be 0 */
    uint32_t subject;         /* a counter, or one of the sites that name a value or frames */
    /* These tell it from the other tracks of its kind and owner. The text is the capture's, or NULL. */
    uint64_t key;
    const char *text;
};

struct tl_cell_visitor {
    void (*visit)(void *context, const struct tl_track_name *name, const struct tl_cell *cell);
    void *context;
};

/* The kinds of event, as TL_EVENT_BITs, from which part of such a track can be rebuilt; 0 if that needs the
 * whole capture. */
uint32_t tl_track_events(enum tl_track_kind kind);
/* The cells of each track come in the order of time. */
void tl_walk_event_cells(const struct tl_capture *capture, const struct tl_selection *selection,
                         uint32_t events, const struct tl_cell_visitor *visitor);
void tl_walk_all_cells(const struct tl_capture *capture, const struct tl_cell_visitor *visitor);

bool tl_counter_is_polled(const struct tl_counter_record *counter);

#endif
