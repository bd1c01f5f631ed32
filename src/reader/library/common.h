/* What the public reader and writer share. */
#ifndef TL_READER_LIBRARY_COMMON_H
#define TL_READER_LIBRARY_COMMON_H

#include "core/base/attempt.h"
#include "core/base/error.h"

#include <errno.h>
#include <tickline/capture.h>

/* The calling thread's, which tickline_capture_error shows; NULL if there is no memory for it. */
struct tl_error *tl_public_error(void);
#define TL_REFUSE(code, ...) TL_FAIL(tl_public_error(), code, __VA_ARGS__)

/* How a reader, a cursor and a writer begin. Each is got from calloc, and all else that it has from its pool.
 */
struct tl_public_object {
    struct tl_pool pool;
    bool has_failed; /* for lack of memory, and holds nothing any more */
};

/* Returns what `work` does, or refuses with -ENOMEM; also if `object` is NULL, or has failed before. */
int tl_public_attempt(struct tl_public_object *object, int (*work)(void *context), void *context);

/* Fills `ours` from a struct that begins with its size, and may be NULL, shorter or longer. */
int tl_take_sized(void *ours, size_t size, const void *theirs, const char *what);

/* Whether a key of the metadata is an importer's note to the reader, and no part of the capture. */
bool tl_is_internal_key(const char *key);

#endif
