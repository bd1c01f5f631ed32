#include "output/text/values.h"

#include "core/base/text.h"
#include "output/text/terminal.h"
#include "reader/analysis/common/value_text.h"
#include "reader/analysis/events/readings.h"

#include <math.h>
#include <string.h>

enum { SHOWN_BYTES = 40, SHOWN_ELEMENTS = 4 };

static struct tl_shown show_exactly(enum tl_value_type type, long double number) {
    struct tl_shown shown;
    tl_spell_number(type, number, shown.text);
    return shown;
}

struct tl_shown tl_show_rounded(enum tl_value_type type, long double number) {
    struct tl_shown shown = show_exactly(type, number);
    if ((type == TL_VALUE_FLOAT || type == TL_VALUE_DOUBLE) && isfinite(number))
        snprintf(shown.text, sizeof shown.text, "%Lg", number);
    return shown;
}

static json_t *json_bytes(const char *bytes, size_t size) {
    char *text = tl_spell_nuls(bytes, size);
    json_t *string = tl_json_text(text);
    tl_free(text);
    return string;
}

json_t *tl_json_number(enum tl_value_type type, long double number) {
    if (type == TL_VALUE_CHAR) return json_bytes(&(char){(char)(int)number}, 1);
    struct tl_shown shown = show_exactly(type == TL_VALUE_POINTER ? TL_VALUE_U64 : type, number);
    return isfinite(number) ? tl_json_literal(shown.text) : tl_json_text(shown.text);
}

/* At most `most` bytes of it. */
static char *show_string(uint32_t flags, struct tl_bytes data, size_t most) {
    size_t size = tl_string_size(data);
    size_t shown = tl_whole_characters(data.data, size, most);
    char *text = tl_spell_nuls(data.data, shown);
    char *quoted = flags & TL_VALUE_IS_CUT ? tl_format("\"%s…\" (over %zu bytes)", text, size)
                   : shown < size          ? tl_format("\"%s…\" (%zu bytes)", text, size)
                                           : tl_format("\"%s\"", text);
    tl_free(text);
    return quoted;
}

static char *show_array(enum tl_value_type type, struct tl_bytes data) {
    size_t length = tl_value_length(type, data);
    char text[SHOWN_ELEMENTS * (sizeof(struct tl_shown) + 2)] = "";
    char *end = text;
    for (size_t i = 0; i < TL_MIN(length, (size_t)SHOWN_ELEMENTS); i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), tl_show_rounded(type, tl_value_element(type, data, i)).text);
    return length > SHOWN_ELEMENTS ? tl_format("[%s, …] (%zu)", text, length) : tl_format("[%s]", text);
}

const char *tl_show_type(enum tl_value_type type, uint32_t flags) {
    return flags & TL_VALUE_IS_MISSING ? "missing" : tl_value_type_name(type);
}

static char *show_value(enum tl_value_type type, uint32_t flags, struct tl_bytes data, bool is_whole) {
    if (type == TL_VALUE_UNREADABLE) return tl_strdup(tl_show_type(type, flags));
    if (type == TL_VALUE_STRING) return show_string(flags, data, is_whole ? data.size : SHOWN_BYTES);
    if (flags & TL_VALUE_IS_ARRAY) return show_array(type, data);
    if (!tl_value_length(type, data)) return tl_strdup("-");
    return tl_strdup((is_whole ? show_exactly : tl_show_rounded)(type, tl_value_element(type, data, 0)).text);
}

char *tl_show_value(enum tl_value_type type, uint32_t flags, struct tl_bytes data) {
    return show_value(type, flags, data, false);
}

char *tl_show_whole_value(enum tl_value_type type, uint32_t flags, struct tl_bytes data) {
    return show_value(type, flags, data, true);
}

json_t *tl_json_value(enum tl_value_type type, bool is_array, struct tl_bytes data) {
    if (type == TL_VALUE_STRING) return json_bytes(data.data, tl_string_size(data));
    size_t length = tl_value_length(type, data);
    if (!is_array) return length ? tl_json_number(type, tl_value_element(type, data, 0)) : json_null();
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(array, tl_json_number(type, tl_value_element(type, data, i)));
    return array;
}
