/* What tells one capture, and one state of it, from all others. */
#ifndef TL_OUTPUT_PUSH_IDENTITY_H
#define TL_OUTPUT_PUSH_IDENTITY_H

#include "core/capture/capture.h"

struct tl_identity {
    /* In hex: the id in the capture's header. An imported file is hashed instead, since each conversion makes
     * up a new id. */
    char capture[33];
    /* Equal revisions have equal rows. It changes when the capture grows, or another version of tickline
     * reads it. */
    uint64_t revision;
};

/* A hash for ids that servers store. It must never change, or a capture that is pushed again would count
 * twice. */
uint64_t tl_fingerprint(uint64_t seed, const void *bytes, size_t size);

/* `path` is the file that `capture` was opened from. */
int tl_identify(const struct tl_capture *capture, const char *path, struct tl_identity *identity,
                struct tl_error *error);

#endif
