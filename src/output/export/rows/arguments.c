#include "output/export/rows/arguments.h"

#include "core/base/text.h"
#include "output/text/values.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

static void write_value(struct tl_json *json, const char *key, const struct tl_value_event *value) {
    char *text = tl_value_text(value->type, value->data);
    if (!text && tl_value_length(value->type, value->data))
        tl_json_exported_number(json, key, value->type, tl_value_element(value->type, value->data, 0));
    else
        tl_json_text(json, key, text);
    tl_free(text);
}

void tl_row_put_value(struct tl_buffer *object, const struct tl_capture *capture,
                      const struct tl_span_value *given) {
    const struct tl_value_event *value = &given->value;
    if (!given->is_name && !(value->flags & (TL_VALUE_IS_ARGUMENT | TL_VALUE_IS_RESULT))) return;
    const char *name = given->is_name ? "name" : tl_capture_site(capture, value->site)->name;
    char *typed_name = given->has_namesake ? tl_format("%s:%s", name, tl_value_type_name(value->type)) : NULL;
    struct tl_json json = {.out = object};
    write_value(tl_json_extend_object(&json), typed_name ? typed_name : name, value);
    tl_json_end(&json);
    tl_free(typed_name);
}

void tl_row_put_message(struct tl_buffer *object, const char *message) {
    struct tl_json json = {.out = object};
    tl_json_text(tl_json_extend_object(&json), "message", message);
    tl_json_end(&json);
}
