/* Writes and reads a record's struct from a table of its fields, so that both directions share one layout. */
#ifndef TL_CORE_FORMAT_TICK_FIELDS_H
#define TL_CORE_FORMAT_TICK_FIELDS_H

#include "core/format/tick/chunk.h"
#include "core/format/tick/records.h"

enum tl_field_type {
    TL_FIELD_NONE,     /* ends a layout */
    TL_FIELD_U32,      /* uint32_t or an enum */
    TL_FIELD_ID,       /* uint32_t under TL_MAX_ID */
    TL_FIELD_U64,      /* uint64_t */
    TL_FIELD_DELTA,    /* 64 bits, stored as the difference from the record before */
    TL_FIELD_TEXT,     /* const char * */
    TL_FIELD_BYTES,    /* struct tl_bytes */
    TL_FIELD_OPTIONAL, /* uint64_t, which is 0 if the record ends before it */
};

enum {
    TL_MAX_FIELDS = 14,
    TL_MAX_FIELD_SIZE = 1 << 20, /* longer text and bytes are cut */
};

struct tl_field {
    enum tl_field_type type;
    uint16_t offset;
    uint8_t refers_to; /* in an event: the tl_record_kind whose id it holds, or 0 */
    bool is_optional;  /* in an event: a chunk may end before this column, which then reads as 0 */
};

#define TL_FIELD_SIZE(type)                                                                                  \
    ((type) == TL_FIELD_U32 || (type) == TL_FIELD_ID ? sizeof(uint32_t)                                      \
     : (type) == TL_FIELD_TEXT                       ? sizeof(char *)                                        \
     : (type) == TL_FIELD_BYTES                      ? sizeof(struct tl_bytes)                               \
                                                     : sizeof(uint64_t))

/* Initialises a field for that member of a struct. It does not compile unless the member has the type's size.
 */
#define TL_FIELD(kind, record, member)                                                                       \
    .type = TL_FIELD_##kind,                                                                                 \
    .offset = offsetof(record, member) +                                                                     \
              0 * sizeof(struct {                                                                            \
                  _Static_assert(sizeof(((record *)0)->member) == TL_FIELD_SIZE(TL_FIELD_##kind),            \
                                 #member " is no " #kind);                                                   \
                  char unused;                                                                               \
              })

struct tl_field_list {
    struct tl_field fields[TL_MAX_FIELDS + 1];
};

/* What is stored, as a varint, for a field that is neither text nor bytes. */
static inline uint64_t tl_field_number(struct tl_field field, const void *record, uint64_t *previous) {
    const void *member = (const char *)record + field.offset;
    if (field.type == TL_FIELD_U32 || field.type == TL_FIELD_ID) return *(const uint32_t *)member;
    uint64_t value = *(const uint64_t *)member;
    if (field.type != TL_FIELD_DELTA) return value;
    uint64_t difference = value - *previous;
    *previous = value;
    return tl_zigzag(difference);
}

/* `previous` holds a DELTA field's last value, and starts at 0. */
void tl_put_field(struct tl_buffer *out, struct tl_field field, const void *record, uint64_t *previous);
/* Text and bytes point into the cursor's memory. */
void tl_take_field(struct tl_cursor *in, struct tl_field field, void *record, uint64_t *previous);

/* Writes all the fields, one after another. */
void tl_put_fields(struct tl_buffer *out, const struct tl_field_list *layout, const void *record);
void tl_take_fields(struct tl_cursor *in, const struct tl_field_list *layout, void *record);

#endif
