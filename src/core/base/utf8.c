#include "core/base/utf8.h"

#include "core/base/memory.h"

#include <stdio.h>

size_t tl_utf8_decode(const char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = (uint8_t)text[0];
    if (*code < 0x80) return 1;
    size_t size = (size_t)__builtin_clz(~(*code << 24));
    if (size < 2 || size > 4) return 0;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80) return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= least[size] && *code <= 0x10ffff && !is_surrogate ? size : 0;
}

static bool is_control(uint32_t code) {
    bool reorders_text = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

char *tl_spell_bytes(const char *text, bool (*is_unfit)(uint32_t code)) {
    struct tl_buffer out = {0};
    for (const uint8_t *at = (const uint8_t *)text; *at;) {
        uint32_t code = 0;
        size_t size = tl_utf8_decode((const char *)at, &code);
        if (size && !(is_unfit && is_unfit(code))) {
            tl_put(&out, at, size);
            at += size;
        } else {
            out.size += (size_t)snprintf((char *)tl_buffer_reserve(&out, 5), 5, "\\x%02x", *at++);
        }
    }
    tl_put_u8(&out, 0);
    return (char *)out.bytes;
}

char *tl_printable(const char *text) {
    return tl_spell_bytes(text, is_control);
}

char *tl_valid_utf8(const char *text) {
    return tl_spell_bytes(text, NULL);
}
