/* Functions that can fail return 0 or a negative errno, and say why in a sentence for the user. */
#ifndef TL_CORE_BASE_ERROR_H
#define TL_CORE_BASE_ERROR_H

#include "core/base/compiler.h"

struct tl_error {
    char message[1024]; /* lower case, no full stop; printed after "tickline: " */
};

/* Fills `error`, which may be NULL. */
void tl_describe(struct tl_error *error, const char *format, ...) TL_PRINTF(2, 3);

/* `return TL_FAIL(error, ENOENT, "...")` describes the failure and returns -ENOENT. */
#define TL_FAIL(error, code, ...) (tl_describe(error, __VA_ARGS__), -(code))

#endif
