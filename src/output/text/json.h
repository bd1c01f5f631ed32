/* Builds and prints the JSON of commands. */
#ifndef TL_OUTPUT_TEXT_JSON_H
#define TL_OUTPUT_TEXT_JSON_H

#include "reader/analysis/common/warnings.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* Any bytes will do: those that are not UTF-8 are spelled \xNN. */
json_t *tl_json_text(const char *text);
/* A number, true or false that prints just as it is spelled. Jansson's own integers stop at INT64_MAX. */
json_t *tl_json_literal(const char *spelling);

void tl_json_set_text(json_t *object, const char *key, const char *text);
/* A list, unless it would be empty. */
void tl_json_set_texts(json_t *object, const char *key, const char **texts, size_t count);
/* Stops at INT64_MAX. */
void tl_json_set_count(json_t *object, const char *key, uint64_t count);
void tl_json_set_flag(json_t *object, const char *key, bool flag);
void tl_json_set_warnings(json_t *root, const struct tl_warnings *warnings);
/* Appends an empty object to the array under `key`, which it makes if need be, and lends it. */
json_t *tl_json_add_item(json_t *object, const char *key);

/* Frees `root`. `flags` are those of json_dumps. The text is ASCII; free it with free. */
char *tl_json_spell(json_t *root, size_t flags);
/* Prints to standard output, and frees. */
void tl_json_print(json_t *root);

#endif
