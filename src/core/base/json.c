#include "core/base/json.h"

#include "core/base/decimal.h"
#include "core/base/real_text.h"
#include "core/base/utf8.h"

#include <errno.h>
#include <math.h>

enum { MOST_DEPTH = 64, INDENT = 2, RECORD_DEPTH = 2, WRITE_SIZE = 1 << 16 };
/* Room for all of one member but the contents of its strings: a new line, punctuation, an escape and a
 * number. */
enum { ROOM = MOST_DEPTH * INDENT + TL_REAL_TEXT + 32 };

static void fail(struct tl_json *json, int error) {
    if (!json->error) json->error = error;
}

static void drain(struct tl_json *json) {
    struct tl_buffer *out = json->out;
    if (!json->error && out->size) {
        errno = 0;
        if (fwrite(out->bytes, 1, out->size, json->file) != out->size) fail(json, errno ? -errno : -EIO);
    }
    out->size = 0;
}

/* Returns where to write at most ROOM bytes. Pass their end to `commit`. */
TL_ALWAYS_INLINE char *reserve(struct tl_json *json) {
    struct tl_buffer *out = json->out;
    if (TL_UNLIKELY(out->capacity - out->size <= ROOM)) tl_buffer_reserve(out, ROOM + 1);
    return (char *)out->bytes + out->size;
}

TL_ALWAYS_INLINE void commit(struct tl_json *json, const char *end) {
    json->out->size = (size_t)(end - (char *)json->out->bytes);
}

static char *spell_utf16_unit(char *at, uint32_t unit) {
    *at++ = '\\';
    *at++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4) *at++ = "0123456789ABCDEF"[unit >> shift & 0xf];
    return at;
}

/* Spells the character at `*text`, which may need an escape, and steps over it. */
static char *spell_character(char *at, const char **text, enum tl_json_escapes escapes) {
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    const char *start = *text;
    uint32_t code = 0;
    size_t size = tl_utf8_decode(start, &code);
    *text += TL_MAX(size, 1U);
    if (!size) return at + snprintf(at, sizeof "\\\\xff", "\\\\x%02x", (uint8_t)*start);
    if (code < 0x80 && letters[code]) return mempcpy(at, (char[]){'\\', letters[code]}, 2);
    if (code == '<' ? escapes != TL_JSON_HTML : code >= 0x80 && escapes == TL_JSON_UTF8)
        return mempcpy(at, start, size);
    if (code < 0x10000) return spell_utf16_unit(at, code);
    at = spell_utf16_unit(at, 0xd800 | (code - 0x10000) >> 10);
    return spell_utf16_unit(at, 0xdc00 | (code & 0x3ff));
}

/* Grows the buffer as it goes, which is faster than measuring `text` first. It leaves room for a number. */
TL_ALWAYS_INLINE char *put_string(struct tl_json *json, char *at, const char *text) {
    /* All of ASCII but the control characters, the quote, < and the backslash. */
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... ';'] = true, ['=' ... '['] = true, [']' ... 0x7f] = true};
    *at++ = '"';
    for (;;) {
        const char *limit = (char *)json->out->bytes + json->out->capacity - ROOM;
        for (char byte; at < limit && is_plain[(uint8_t)(byte = *text)]; text++) *at++ = byte;
        if (TL_UNLIKELY(at >= limit)) {
            commit(json, at);
            at = reserve(json);
        } else if (TL_UNLIKELY(*text)) {
            const char *rest = text;
            at = spell_character(at, &rest, json->escapes);
            text = rest;
        } else {
            break;
        }
    }
    *at++ = '"';
    return at;
}

TL_ALWAYS_INLINE bool has_lines(const struct tl_json *json) {
    return json->layout == TL_JSON_RECORD_LINES ? json->depth == RECORD_DEPTH
                                                : json->layout == TL_JSON_INDENTED && json->depth;
}

static char *start_line(const struct tl_json *json, char *at, unsigned depth) {
    size_t spaces = json->layout == TL_JSON_INDENTED ? TL_MIN(depth, MOST_DEPTH) * INDENT : 0;
    *at++ = '\n';
    return (char *)memset(at, ' ', spaces) + spaces;
}

/* Writes all that comes before a value, and returns where the value goes. */
TL_ALWAYS_INLINE char *put_key(struct tl_json *json, const char *key) {
    bool is_in_object = json->objects & 1;
    if (TL_UNLIKELY(is_in_object != (key != NULL) || (!json->depth && json->has_item))) fail(json, -EINVAL);
    if (json->file && json->out->size >= WRITE_SIZE) drain(json);
    char *at = reserve(json);
    if (json->has_item) *at++ = ',';
    json->has_item = true;
    if (has_lines(json)) at = start_line(json, at, json->depth);
    if (!key) return at;
    at = put_string(json, at, key);
    *at++ = ':';
    if (json->layout == TL_JSON_INDENTED) *at++ = ' ';
    return at;
}

static struct tl_json *enter(struct tl_json *json, bool is_object) {
    if (++json->depth > MOST_DEPTH) fail(json, -EINVAL);
    json->objects = json->objects << 1 | is_object;
    json->has_item = false;
    return json;
}

static void begin_pending_array(struct tl_json *json) {
    char *at = put_key(json, json->pending_key);
    *at++ = '[';
    commit(json, at);
    json->pending_key = NULL;
    enter(json, false);
}

TL_ALWAYS_INLINE char *start_value(struct tl_json *json, const char *key) {
    if (TL_UNLIKELY(json->pending_key)) begin_pending_array(json);
    return put_key(json, key);
}

static void put_word(struct tl_json *json, const char *key, const char *word) {
    char *at = start_value(json, key);
    while (*word) *at++ = *word++;
    commit(json, at);
}

struct tl_json *tl_json_begin_object(struct tl_json *json, const char *key) {
    put_word(json, key, "{");
    return enter(json, true);
}

struct tl_json *tl_json_begin_array(struct tl_json *json, const char *key) {
    put_word(json, key, "[");
    return enter(json, false);
}

struct tl_json *tl_json_begin_array_if_any(struct tl_json *json, const char *key) {
    if (!key || json->pending_key) fail(json, -EINVAL);
    json->pending_key = key;
    return json;
}

struct tl_json *tl_json_extend_object(struct tl_json *json) {
    struct tl_buffer *out = json->out;
    if (!out->size) return tl_json_begin_object(json, NULL);
    if (json->depth || out->bytes[--out->size] != '}') fail(json, -EINVAL);
    enter(json, true)->has_item = out->size > strlen("{");
    return json;
}

void tl_json_end(struct tl_json *json) {
    if (json->pending_key) {
        json->pending_key = NULL;
        return;
    }
    if (!json->depth) {
        fail(json, -EINVAL);
        return;
    }
    char *at = reserve(json);
    if (has_lines(json) && (json->has_item || json->layout == TL_JSON_RECORD_LINES))
        at = start_line(json, at, json->depth - 1);
    *at++ = json->objects & 1 ? '}' : ']';
    commit(json, at);
    json->depth--;
    json->objects >>= 1;
    json->has_item = true;
}

int tl_json_finish(struct tl_json *json) {
    if (json->depth || !json->has_item) fail(json, -EINVAL);
    if (json->layout != TL_JSON_COMPACT) tl_put_u8(json->out, '\n');
    if (json->file) {
        drain(json);
        tl_buffer_release(json->out);
    }
    return json->error;
}

void tl_json_null(struct tl_json *json, const char *key) {
    put_word(json, key, "null");
}

void tl_json_flag(struct tl_json *json, const char *key, bool flag) {
    put_word(json, key, flag ? "true" : "false");
}

void tl_json_count(struct tl_json *json, const char *key, uint64_t count) {
    commit(json, tl_spell_decimal(start_value(json, key), count));
}

void tl_json_integer(struct tl_json *json, const char *key, int64_t integer) {
    char *at = start_value(json, key);
    if (integer < 0) *at++ = '-';
    commit(json, tl_spell_decimal(at, integer < 0 ? -(uint64_t)integer : (uint64_t)integer));
}

void tl_json_thousandths(struct tl_json *json, const char *key, uint64_t count) {
    char *point = tl_spell_decimal(start_value(json, key), count / 1000);
    /* The 1 keeps the fraction's leading zeros, and then becomes the point. */
    commit(json, tl_spell_decimal(point, 1000 + count % 1000));
    *point = '.';
}

static void put_real(struct tl_json *json, const char *key, double number, bool is_float) {
    char text[TL_REAL_TEXT];
    tl_spell_real(text, number, is_float);
    (isfinite(number) ? put_word : tl_json_text)(json, key, text);
}

void tl_json_double(struct tl_json *json, const char *key, double number) {
    put_real(json, key, number, false);
}

void tl_json_float(struct tl_json *json, const char *key, float number) {
    put_real(json, key, number, true);
}

void tl_json_text(struct tl_json *json, const char *key, const char *text) {
    if (text)
        commit(json, put_string(json, start_value(json, key), text));
    else
        tl_json_null(json, key);
}
