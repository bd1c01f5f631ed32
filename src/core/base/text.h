/* Strings that the caller frees with tl_free. */
#ifndef TL_CORE_BASE_TEXT_H
#define TL_CORE_BASE_TEXT_H

#include "core/base/compiler.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

char *tl_strdup(const char *text);
/* Copies `size` bytes and adds a NUL. */
char *tl_strndup(const char *text, size_t size);
char *tl_format(const char *format, ...) TL_PRINTF(1, 2);
char *tl_vformat(const char *format, va_list arguments) TL_PRINTF(1, 0);

bool tl_starts_with(const char *text, const char *prefix);
bool tl_ends_with(const char *text, const char *suffix);
/* Points into `path`. */
const char *tl_basename(const char *path);

#endif
