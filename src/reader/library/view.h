/* Shows a capture's records and events as public records. */
#ifndef TL_READER_LIBRARY_VIEW_H
#define TL_READER_LIBRARY_VIEW_H

#include "core/format/syscap/frame.h"
#include "reader/library/common.h"
#include "reader/library/span_order.h"

/* Set `capture`, and zero the rest. It holds one record at a time, and what that points to. */
struct tl_view {
    const struct tl_capture *capture;
    tickline_record record;
    TL_ARRAY(tickline_stack_frame) stack;
    TL_ARRAY(tickline_jit_entry) entries; /* own their names */
    TL_ARRAY(tickline_counter_value) values;
    TL_ARRAY(tickline_counter_definition) definitions; /* as in the catalog; made when first needed */
};

/* Each of these replaces the record. False means that there is no record to show. */
bool tl_view_untimed(struct tl_view *view, tickline_record_kind kind, size_t index);
void tl_view_span(struct tl_view *view, const struct tl_ordered_span *span);
bool tl_view_event(struct tl_view *view, const struct tl_event *event);

/* Adds a counter event to the record's set, or a JIT name to its map. */
void tl_view_extend(struct tl_view *view, const struct tl_event *event);

/* The kind of record that shows an event of this kind, or 0. */
tickline_record_kind tl_view_kind(enum tl_event_kind kind);

#endif
