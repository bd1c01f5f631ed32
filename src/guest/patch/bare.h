/* The little of a C library that code in a probe needs. It calls none: the program's may be hooked, replaced
 * or not yet started, and uses vector registers. */
#ifndef TL_GUEST_PATCH_BARE_H
#define TL_GUEST_PATCH_BARE_H

#include "core/base/bare_text.h"
#include "core/base/mapping.h"

#include <stdbool.h>
#include <stddef.h>

size_t tl_length(const char *text);

#endif
