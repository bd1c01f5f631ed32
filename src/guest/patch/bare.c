#include "guest/patch/bare.h"

#ifdef __aarch64__
#include "guest/patch/aarch64/bytes.h"
#else
#include "guest/patch/x86_64/bytes.h"
#endif

/* The compiler calls these two by their usual names. */
void *tl_copy(void *to, const void *from, size_t size) __asm__("memcpy");
void *tl_fill(void *to, int byte, size_t size) __asm__("memset");

void *tl_copy(void *to, const void *from, size_t size) {
    tl_copy_bytes(to, from, size);
    return to;
}

void *tl_fill(void *to, int byte, size_t size) {
    tl_fill_bytes(to, byte, size);
    return to;
}

int tl_compare(const void *left, const void *right, size_t size) __asm__("memcmp");

int tl_compare(const void *left, const void *right, size_t size) {
    const unsigned char *one = left, *other = right;
    for (size_t i = 0; i < size; i++)
        if (one[i] != other[i]) return one[i] - other[i];
    return 0;
}

size_t tl_length_within(const char *text, size_t limit) __asm__("strnlen");

size_t tl_length_within(const char *text, size_t limit) {
    size_t size = 0;
    while (size < limit && text[size]) size++;
    return size;
}

size_t tl_length(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}
