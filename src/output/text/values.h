/* Shows the typed values of a capture, such as arguments, to people and in JSON. */
#ifndef TL_OUTPUT_TEXT_VALUES_H
#define TL_OUTPUT_TEXT_VALUES_H

#include "core/base/units.h"
#include "core/format/tick/events.h"
#include "output/text/json.h"

/* Shows an integer in full, and a real with at most six digits. */
struct tl_shown tl_show_rounded(enum tl_value_type type, long double number);
/* What JSON has no number for is a string: a char, "NaN", "Infinity" and "-Infinity". */
void tl_json_number(struct tl_json *json, const char *key, enum tl_value_type type, long double number);
/* The same for exports, in which a pointer is a string such as "0x1f". */
void tl_json_exported_number(struct tl_json *json, const char *key, enum tl_value_type type,
                             long double number);

/* `flags` are those of the value's event. Returns a word such as "u16" or "missing". */
const char *tl_show_type(enum tl_value_type type, uint32_t flags);
/* Shows a value, shortened to fit a table. Free with tl_free. */
char *tl_show_value(enum tl_value_type type, uint32_t flags, struct tl_bytes data);
/* The same, with all that was kept of a string, and every digit of a real. */
char *tl_show_whole_value(enum tl_value_type type, uint32_t flags, struct tl_bytes data);
/* Writes the whole value, or null if there is nothing to read. */
void tl_json_value(struct tl_json *json, const char *key, enum tl_value_type type, bool is_array,
                   struct tl_bytes data);

#endif
