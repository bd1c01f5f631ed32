/* What the public reader and writer share. */
#ifndef TL_CAPTURE_PUBLIC_COMMON_H
#define TL_CAPTURE_PUBLIC_COMMON_H

#include "base/error.h"

#include <errno.h>
#include <tickline/capture.h>

/* The calling thread's, which tickline_capture_error shows. */
struct tl_error *tl_public_error(void);
#define TL_REFUSE(code, ...) TL_FAIL(tl_public_error(), code, __VA_ARGS__)

/* Fills `ours` from a struct that begins with its size, and may be NULL, shorter or longer. */
int tl_take_sized(void *ours, size_t size, const void *theirs, const char *what);

/* Whether a key of the metadata is an importer's note to the reader, and no part of the capture. */
bool tl_is_internal_key(const char *key);

#endif
