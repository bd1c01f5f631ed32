/* memcpy and memset, without a vector register. */
#ifndef TL_GUEST_PATCH_X86_64_BYTES_H
#define TL_GUEST_PATCH_X86_64_BYTES_H

#include <stddef.h>

static inline void tl_copy_bytes(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void tl_fill_bytes(void *to, int byte, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

#endif
