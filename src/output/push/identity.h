/* What tells one capture, and one state of it, from all others. */
#ifndef TL_OUTPUT_PUSH_IDENTITY_H
#define TL_OUTPUT_PUSH_IDENTITY_H

#include "core/capture/capture.h"

struct tl_identity {
    /* In hex: the id in its header, or a hash of a file that has none, since each conversion makes one up. */
    char capture[33];
    /* The same only for the same rows. A capture that has grown, or is read by another version, has another.
     */
    uint64_t revision;
};

/* For ids that stores keep. It must never change, or a capture that is pushed again would count twice. */
uint64_t tl_fingerprint(uint64_t seed, const void *bytes, size_t size);

/* `path` is the file that `capture` was opened from. */
int tl_identify(const struct tl_capture *capture, const char *path, struct tl_identity *identity,
                struct tl_error *error);

#endif
