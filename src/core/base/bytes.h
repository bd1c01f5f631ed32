/* A run of bytes that somebody else owns. */
#ifndef TL_CORE_BASE_BYTES_H
#define TL_CORE_BASE_BYTES_H

#include <stddef.h>

struct tl_bytes {
    const void *data;
    size_t size;
};

#endif
