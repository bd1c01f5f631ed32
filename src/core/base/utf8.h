/* Turns arbitrary bytes into valid text. Each function returns a copy that the caller frees with tl_free, in
 * which a byte that is not UTF-8 is spelled \xNN. */
#ifndef TL_CORE_BASE_UTF8_H
#define TL_CORE_BASE_UTF8_H

#include "core/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

char *tl_valid_utf8(const char *text);
/* Does the same to control characters. */
char *tl_printable(const char *text);
/* Does the same to the characters that `is_unfit` picks. */
char *tl_spell_bytes(const char *text, bool (*is_unfit)(uint32_t code));

/* Returns the size of the UTF-8 character that `text` starts with and sets `code` to it, or returns 0. */
size_t tl_utf8_decode(const char *text, uint32_t *code);

#endif
