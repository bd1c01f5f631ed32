/* Does the loader's work for the agent, which has no dependencies and few kinds of relocation. */
#ifndef TL_RECORDER_INJECT_IMAGE_H
#define TL_RECORDER_INJECT_IMAGE_H

#include "core/base/error.h"
#include "core/protocol/injection.h"

/* Offsets count from its first byte. */
struct tl_image {
    uint8_t *bytes;
    uint64_t size;        /* of those; zeros follow */
    uint64_t memory_size; /* in whole pages */
    uint64_t code_size;   /* the pages that are never written */
    uint64_t entry, dynamic, tls_size;
    struct tl_agent_file file;
};

struct tl_image_bindings {
    uint64_t base;
    int64_t tls_offset;
    uint64_t rseq_offset; /* the address of glibc's, or 0 */
};

int tl_image_read(struct tl_image *image, struct tl_error *error);
/* May be repeated. False if the agent was linked in a way that this does not know. */
bool tl_image_relocate(struct tl_image *image, const struct tl_image_bindings *bindings);
void tl_image_release(struct tl_image *image);

#endif
