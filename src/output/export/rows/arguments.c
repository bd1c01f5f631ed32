#include "output/export/rows/arguments.h"

#include "core/base/utf8.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

/* `type` may be NULL. */
static void put_key(struct tl_buffer *object, const char *name, const char *type) {
    tl_put_u8(object, object->size ? ',' : '{');
    tl_put_json_string(object, name);
    if (type) {
        object->bytes[object->size - 1] = ':';
        tl_put_chars(object, type);
        tl_put_u8(object, '"');
    }
    tl_put_u8(object, ':');
}

void tl_row_put_value(struct tl_buffer *object, const struct tl_capture *capture,
                      const struct tl_span_value *given) {
    const struct tl_value_event *value = &given->value;
    if (!given->is_name && !(value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT))) return;
    put_key(object, given->is_name ? "name" : tl_capture_site(capture, value->site)->name,
            given->has_namesake ? tl_value_type_name(value->type) : NULL);
    char *text = tl_value_text(value->type, value->data);
    if (text)
        tl_put_json_string(object, text);
    else if (tl_value_length(value->type, value->data))
        tl_put_json_number(object, value->type, tl_value_element(value->type, value->data, 0));
    else
        tl_put_chars(object, "null");
    tl_free(text);
}

void tl_row_put_message(struct tl_buffer *object, const char *message) {
    put_key(object, "message", NULL);
    tl_put_json_string(object, message);
}
