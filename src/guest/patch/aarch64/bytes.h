/* memcpy and memset, without a vector register. The stores are volatile, lest a compiler call those for them.
 */
#ifndef TL_GUEST_PATCH_AARCH64_BYTES_H
#define TL_GUEST_PATCH_AARCH64_BYTES_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((aligned(1), may_alias)) tl_loose_word;

static inline void tl_copy_bytes(void *to, const void *from, size_t size) {
    size_t done = 0;
    for (; done + sizeof(tl_loose_word) <= size; done += sizeof(tl_loose_word))
        *(volatile tl_loose_word *)((char *)to + done) = *(const tl_loose_word *)((const char *)from + done);
    for (; done < size; done++) ((volatile char *)to)[done] = ((const char *)from)[done];
}

static inline void tl_fill_bytes(void *to, int byte, size_t size) {
    size_t done = 0;
    for (; done + sizeof(tl_loose_word) <= size; done += sizeof(tl_loose_word))
        *(volatile tl_loose_word *)((char *)to + done) = UINT64_MAX / UINT8_MAX * (uint8_t)byte;
    for (; done < size; done++) ((volatile char *)to)[done] = (char)byte;
}

#endif
