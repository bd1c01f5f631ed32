/* Follows a walk of spans through their arguments, results and names, and spells them as members of a JSON
 * object. It holds only the values of one moment. */
#ifndef TL_EXPORT_ROWS_ARGUMENTS_H
#define TL_EXPORT_ROWS_ARGUMENTS_H

#include "base/buffer.h"
#include "capture/event_walk.h"
#include "capture/span_walk.h"

struct tl_row_argument {
    uint32_t owner; /* 0 once it is taken */
    uint32_t name;  /* a site; 0 for the span's own name */
    bool is_result;
    enum tl_value_type type;
    size_t offset, size; /* in `members` */
    size_t key_end;      /* from `offset` to the quote that closes its key */
};

/* Set `capture` and `since`, and zero the rest. It must not move. */
struct tl_row_arguments {
    const struct tl_capture *capture;
    uint64_t since;
    uint32_t thread;
    struct tl_event_walk *walk;
    const struct tl_event *next;
    uint64_t now;
    TL_ARRAY(struct tl_row_argument) values;
    struct tl_buffer members;
};

/* Appends to `object` the span's values from its start, or with `at_end` from its end. The first comes after
 * a brace and the others after commas. */
void tl_row_arguments_take(struct tl_row_arguments *arguments, const struct tl_walked_span *span, bool at_end,
                           struct tl_buffer *object);
/* Starts an object with a mark's message. */
void tl_row_arguments_put_message(struct tl_buffer *object, const char *message);
void tl_row_arguments_release(struct tl_row_arguments *arguments);

#endif
