/* What a capture that was converted from a .syscap keeps of that file, besides the usual records and events.
 *
 * - Each JIT map, counter set, fork, overlay, trace, D-Bus message and timestamp is one
 * TL_EVENT_SOURCE_FRAME, which holds the frame's bytes as they were. tl_source_frame decodes it.
 * - A JIT map (TL_SYSCAP_JIT_MAP) has `count` entries: call tl_syscap_take_jit_name that often on a copy of
 *   `items`. Each is a TL_EVENT_JIT_NAME of size 1 too.
 * - A counter set (TL_SYSCAP_COUNTER_SET) gives its values through tl_syscap_next_reading: the file's id, the
 *   raw bytes, and the value in host order. tl_source_link gives its counter, which has the type. Each value
 *   of a defined counter is a TL_EVENT_COUNTER too. A counter's record has the file's id as `source_id`.
 * - A stack frame's address is the one in the file, even if it has a module.
 * - An embedded file is as it was stored, gzip and all. Only the first copy of a path is kept. */
#ifndef TL_READER_IMPORT_SYSCAP_SOURCE_FACTS_H
#define TL_READER_IMPORT_SYSCAP_SOURCE_FACTS_H

#include "core/capture/capture.h"
#include "core/format/syscap/frame.h"

/* Metadata that only such a capture has: "little" or "big". */
#define TL_SYSCAP_ORDER_KEY "syscap_byte_order"
/* The one function in the stack of a sample that had none. */
#define TL_SYSCAP_NO_STACK "[no stack]"

static inline bool tl_source_is_syscap(const struct tl_capture *capture) {
    return tl_capture_metadata(capture, TL_SYSCAP_ORDER_KEY);
}

static inline bool tl_source_is_big_endian(const struct tl_capture *capture) {
    const char *order = tl_capture_metadata(capture, TL_SYSCAP_ORDER_KEY);
    return order && strcmp(order, "big") == 0;
}

/* The frame borrows from the event. False if it is malformed. */
static inline bool tl_source_frame(const struct tl_event *event, struct tl_syscap_frame *frame) {
    return tl_syscap_decode(event->source.frame, event->source.big_endian, frame);
}

/* For a counter set, the capture's id of the counter whose value is at `position`, not counting unused slots;
 * 0 if the file does not define it. For a trace, position 0 gives its stack. */
static inline uint32_t tl_source_link(const struct tl_event *event, size_t position) {
    struct tl_cursor links = tl_cursor_over(event->source.links.data, event->source.links.size);
    tl_take(&links, position * sizeof(uint32_t));
    return tl_take_u32(&links);
}

#endif
