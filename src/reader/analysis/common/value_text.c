#include "reader/analysis/common/value_text.h"

#include "core/base/memory.h"
#include "core/base/real_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void tl_spell_number(enum tl_value_type type, long double number, char text[TL_NUMBER_TEXT]) {
    if (type == TL_VALUE_FLOAT || type == TL_VALUE_DOUBLE)
        tl_spell_real(text, (double)number, type == TL_VALUE_FLOAT);
    else if (type == TL_VALUE_BOOL)
        snprintf(text, TL_NUMBER_TEXT, "%s", number != 0 ? "true" : "false");
    else if (type == TL_VALUE_CHAR)
        snprintf(text, TL_NUMBER_TEXT, number != 0 ? "'%c'" : "'\\x%02x'", (int)number);
    else if (type == TL_VALUE_POINTER)
        snprintf(text, TL_NUMBER_TEXT, "0x%" PRIx64, (uint64_t)number);
    else if (number >= INT64_MIN && number <= INT64_MAX && number == (int64_t)number)
        snprintf(text, TL_NUMBER_TEXT, "%" PRId64, (int64_t)number); /* several times as fast as the next */
    else
        snprintf(text, TL_NUMBER_TEXT, "%.0Lf", number);
}

char *tl_spell_nuls(const char *bytes, size_t size) {
    struct tl_buffer text = {0};
    for (size_t i = 0; i < size; i++) tl_put(&text, bytes[i] ? &bytes[i] : "\\x00", bytes[i] ? 1 : 4);
    tl_put_u8(&text, 0);
    return (char *)text.bytes;
}

size_t tl_string_size(struct tl_bytes data) {
    return data.size - (data.size && !((const char *)data.data)[data.size - 1]);
}

char *tl_value_text(enum tl_value_type type, struct tl_bytes data) {
    if (type == TL_VALUE_CHAR) return tl_spell_nuls(data.data, data.size);
    return type == TL_VALUE_STRING ? tl_spell_nuls(data.data, tl_string_size(data)) : NULL;
}
