/* Writes JSON as a stream, and places the commas, brackets and escapes itself. It needs only libc and ignores
 * the locale. One thread at a time may use a writer.
 *
 * Every value takes a `key`, which is NULL at the top and within an array. Keys and texts may hold any bytes:
 * those that are not UTF-8 are spelled \xNN. The caller must not give an object the same key twice. */
#ifndef TL_CORE_BASE_JSON_H
#define TL_CORE_BASE_JSON_H

#include "core/base/array.h"
#include "core/base/buffer.h"

#include <stdbool.h>
#include <stdio.h>

enum tl_json_layout {
    TL_JSON_COMPACT,
    TL_JSON_RECORD_LINES, /* compact, with a line for each item of the top object's members */
    TL_JSON_INDENTED,
};

enum tl_json_escapes {
    TL_JSON_UTF8,  /* escapes only what JSON demands */
    TL_JSON_ASCII, /* also what is not ASCII, so that a terminal prints it safely */
    TL_JSON_HTML,  /* also <, which could end a script element */
};

/* Set `out` and any of the next three, and zero the rest. */
struct tl_json {
    struct tl_buffer *out; /* The writer only appends, so its owner may empty or replace it between calls. */
    FILE *file;            /* If set, the writer empties `out` into it, and releases `out` at the finish. */
    enum tl_json_layout layout;
    enum tl_json_escapes escapes;

    int error;
    unsigned depth;
    uint64_t objects;        /* a bit for each open object or array, the innermost lowest; 1 is an object */
    bool has_item;           /* the innermost does */
    const char *pending_key; /* of an array that waits for its first item */
};

/* Initializes a writer of indented JSON, which lasts to the end of the enclosing block. */
#define TL_JSON_TO_FILE(stream, which_escapes)                                                               \
    ((struct tl_json){&(struct tl_buffer){0}, (stream), TL_JSON_INDENTED, (which_escapes), .error = 0})

/* Ends the last line, unless the layout is compact. Returns 0 or the first error: the negative errno of a
 * write, or -EINVAL for calls that do not make one JSON value. After an error nothing more reaches `file`. */
int tl_json_finish(struct tl_json *json);

void tl_json_null(struct tl_json *json, const char *key);
void tl_json_flag(struct tl_json *json, const char *key, bool flag);
void tl_json_count(struct tl_json *json, const char *key, uint64_t count);
void tl_json_integer(struct tl_json *json, const char *key, int64_t integer);
/* Writes `count` / 1000 exactly, with three decimals. */
void tl_json_thousandths(struct tl_json *json, const char *key, uint64_t count);
/* These spell as core/base/real_text.h does. JSON has no NaN or infinities, so those become strings. */
void tl_json_double(struct tl_json *json, const char *key, double number);
void tl_json_float(struct tl_json *json, const char *key, float number);
/* Writes null if `text` is NULL. */
void tl_json_text(struct tl_json *json, const char *key, const char *text);

/* Each of these makes an object or array of what the statement after it writes, and ends it however that
 * statement is left. An array IF_ANY needs a key, and is left out if it gets no item. */
#define TL_JSON_OBJECT(json, key) TL_JSON_BLOCK_(tl_json_begin_object(json, key), __COUNTER__)
#define TL_JSON_ARRAY(json, key) TL_JSON_BLOCK_(tl_json_begin_array(json, key), __COUNTER__)
#define TL_JSON_ARRAY_IF_ANY(json, key) TL_JSON_BLOCK_(tl_json_begin_array_if_any(json, key), __COUNTER__)

/* An array with an object for each item of a TL_ARRAY. `break` ends just that object, as `continue` does. */
#define TL_JSON_EACH(json, key, item, array)                                                                 \
    TL_JSON_ARRAY (json, key)                                                                                \
        TL_EACH (item, array)                                                                                \
            TL_JSON_OBJECT (json, NULL)
#define TL_JSON_EACH_IF_ANY(json, key, item, array)                                                          \
    TL_JSON_ARRAY_IF_ANY (json, key)                                                                         \
        TL_EACH (item, array)                                                                                \
            TL_JSON_OBJECT (json, NULL)

/* For an object or array that does not end in the function that begins it. Each returns `json`. */
struct tl_json *tl_json_begin_object(struct tl_json *json, const char *key);
struct tl_json *tl_json_begin_array(struct tl_json *json, const char *key);
struct tl_json *tl_json_begin_array_if_any(struct tl_json *json, const char *key);
/* For a new writer whose `out` is empty or holds one compact object: begins one, or opens that one again. */
struct tl_json *tl_json_extend_object(struct tl_json *json);
void tl_json_end(struct tl_json *json);

static inline void tl_json_end_block_(struct tl_json **json) {
    tl_json_end(*json);
}

#define TL_JSON_BLOCK_(begin, number) TL_JSON_NUMBERED_BLOCK_(begin, number)
#define TL_JSON_NUMBERED_BLOCK_(begin, number)                                                               \
    for (struct tl_json * block##number __attribute__((cleanup(tl_json_end_block_))) = (begin),              \
                                        *once##number = block##number;                                       \
         once##number; once##number = NULL)

#endif
