#include "core/format/tick/fields.h"

#include "core/base/compiler.h"

static void put_text(struct tl_buffer *out, const char *text) {
    if (text) tl_put(out, text, strnlen(text, TL_MAX_FIELD_SIZE));
    tl_put_u8(out, 0);
}

static void put_bytes(struct tl_buffer *out, const struct tl_bytes *bytes) {
    size_t size = TL_MIN(bytes->size, (size_t)TL_MAX_FIELD_SIZE);
    tl_put_varint(out, size);
    tl_put(out, bytes->data, size);
}

void tl_put_field(struct tl_buffer *out, struct tl_field field, const void *record, uint64_t *previous) {
    const void *member = (const char *)record + field.offset;
    switch (field.type) {
    case TL_FIELD_NONE: break;
    case TL_FIELD_U32:
    case TL_FIELD_ID:
    case TL_FIELD_U64:
    case TL_FIELD_OPTIONAL:
    case TL_FIELD_DELTA: tl_put_varint(out, tl_field_number(field, record, previous)); break;
    case TL_FIELD_TEXT: put_text(out, *(const char *const *)member); break;
    case TL_FIELD_BYTES: put_bytes(out, member); break;
    }
}

static struct tl_bytes take_bytes(struct tl_cursor *in) {
    struct tl_cursor bytes = tl_take_cursor(in, tl_take_varint(in));
    return (struct tl_bytes){bytes.at, bytes.left};
}

void tl_take_field(struct tl_cursor *in, struct tl_field field, void *record, uint64_t *previous) {
    void *member = (char *)record + field.offset;
    switch (field.type) {
    case TL_FIELD_NONE: break;
    case TL_FIELD_U32: *(uint32_t *)member = tl_take_below(in, (uint64_t)UINT32_MAX + 1); break;
    case TL_FIELD_ID: *(uint32_t *)member = tl_take_below(in, TL_MAX_ID); break;
    case TL_FIELD_U64: *(uint64_t *)member = tl_take_varint(in); break;
    case TL_FIELD_OPTIONAL: *(uint64_t *)member = in->left ? tl_take_varint(in) : 0; break;
    case TL_FIELD_DELTA: *(uint64_t *)member = *previous += tl_take_signed(in); break;
    case TL_FIELD_TEXT: *(const char **)member = tl_take_c_string(in); break;
    case TL_FIELD_BYTES: *(struct tl_bytes *)member = take_bytes(in); break;
    }
}

void tl_put_fields(struct tl_buffer *out, const struct tl_field_list *layout, const void *record) {
    for (const struct tl_field *field = layout->fields; field->type; field++)
        tl_put_field(out, *field, record, &(uint64_t){0});
}

void tl_take_fields(struct tl_cursor *in, const struct tl_field_list *layout, void *record) {
    for (const struct tl_field *field = layout->fields; field->type; field++)
        tl_take_field(in, *field, record, &(uint64_t){0});
}
