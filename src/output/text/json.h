/* What the JSON of all commands shares. Throughout output/, a function named tl_json_write_... adds members
 * to the object that is open. */
#ifndef TL_OUTPUT_TEXT_JSON_H
#define TL_OUTPUT_TEXT_JSON_H

#include "core/base/json.h"
#include "reader/analysis/common/warnings.h"

/* Initializes the writer for a command's --json. main reports a failed write, which it learns from ferror. */
#define TL_JSON_TO_STDOUT TL_JSON_TO_FILE(stdout, TL_JSON_ASCII)

/* Writes an array of the texts, unless there are none. */
void tl_json_texts(struct tl_json *json, const char *key, const char **texts, size_t count);
/* Writes "warnings", even if there are none. */
void tl_json_write_warnings(struct tl_json *json, const struct tl_warnings *warnings);

#endif
