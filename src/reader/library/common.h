/* reader/library is libtickline-capture, which implements <tickline/capture.h>. It runs on the threads of the
 * program that links it. This header has what its reader and writer share. */
#ifndef TL_READER_LIBRARY_COMMON_H
#define TL_READER_LIBRARY_COMMON_H

#include "core/base/attempt.h"
#include "core/base/error.h"

#include <errno.h>
#include <tickline/capture.h>

/* The calling thread's last error, which tickline_capture_error shows; NULL if there is no memory for it. */
struct tl_error *tl_public_error(void);
#define TL_REFUSE(code, ...) TL_FAIL(tl_public_error(), code, __VA_ARGS__)

/* The first member of a reader, a cursor and a writer. The object comes from calloc, and all that it owns
 * from its pool. */
struct tl_public_object {
    struct tl_pool pool;
    bool has_failed; /* memory ran out, and all that it owned has been freed */
};

/* Returns what `work` does, or refuses with -ENOMEM; also if `object` is NULL, or has failed before. */
int tl_public_attempt(struct tl_public_object *object, int (*work)(void *context), void *context);

/* Copies the caller's struct into `ours`. `theirs` begins with its size, and may be NULL, shorter or
 * longer. */
int tl_take_sized(void *ours, size_t size, const void *theirs, const char *what);

#define TL_SYSCAP_ONLY_RECORDS                                                                               \
    (TICKLINE_RECORD_BIT(TICKLINE_RECORD_FORK) | TICKLINE_RECORD_BIT(TICKLINE_RECORD_OVERLAY) |              \
     TICKLINE_RECORD_BIT(TICKLINE_RECORD_TRACE) | TICKLINE_RECORD_BIT(TICKLINE_RECORD_DBUS))

/* Whether a key of the metadata is an importer's note to the reader, and no part of the capture. */
bool tl_is_internal_key(const char *key);

#endif
