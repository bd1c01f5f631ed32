/* The little of a C library that code in a probe needs. It calls none: the program's may be hooked, replaced
 * or not yet started, and uses vector registers. */
#ifndef TL_PATCH_BARE_H
#define TL_PATCH_BARE_H

#include "base/mapping.h"

#include <stdbool.h>
#include <stddef.h>

size_t tl_length(const char *text);
/* What follows `prefix` in `text`, or NULL if it does not begin so. */
const char *tl_after(const char *text, const char *prefix);
/* Returns the end of the copy, where its NUL is. */
char *tl_append(char *to, const char *text);

#endif
