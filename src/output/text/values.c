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

static void write_bytes(struct tl_json *json, const char *key, const char *bytes, size_t size) {
    char *text = tl_spell_nuls(bytes, size);
    tl_json_text(json, key, text);
    tl_free(text);
}

void tl_json_number(struct tl_json *json, const char *key, enum tl_value_type type, long double number) {
    if (type == TL_VALUE_CHAR)
        write_bytes(json, key, &(char){(char)(int)number}, 1);
    else if (type == TL_VALUE_BOOL)
        tl_json_flag(json, key, number != 0);
    else if (type == TL_VALUE_FLOAT)
        tl_json_float(json, key, (float)number);
    else if (type == TL_VALUE_DOUBLE)
        tl_json_double(json, key, (double)number);
    else if (number < 0)
        tl_json_integer(json, key, (int64_t)number);
    else
        tl_json_count(json, key, (uint64_t)number);
}

void tl_json_exported_number(struct tl_json *json, const char *key, enum tl_value_type type,
                             long double number) {
    if (type == TL_VALUE_POINTER)
        tl_json_text(json, key, show_exactly(type, number).text);
    else
        tl_json_number(json, key, type, number);
}

/* Shows at most `most` bytes of the string, in quotes. */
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

void tl_json_value(struct tl_json *json, const char *key, enum tl_value_type type, bool is_array,
                   struct tl_bytes data) {
    size_t length = tl_value_length(type, data);
    if (type == TL_VALUE_STRING) {
        write_bytes(json, key, data.data, tl_string_size(data));
    } else if (is_array) {
        TL_JSON_ARRAY (json, key)
            for (size_t i = 0; i < length; i++)
                tl_json_number(json, NULL, type, tl_value_element(type, data, i));
    } else if (length) {
        tl_json_number(json, key, type, tl_value_element(type, data, 0));
    } else {
        tl_json_null(json, key);
    }
}
