/* Times, counts and sizes as people write them. */
#ifndef TL_CORE_BASE_UNITS_H
#define TL_CORE_BASE_UNITS_H

#include <stddef.h>
#include <stdint.h>

/* Reads a time such as 250us or 1.5m. Returns NULL, or what is wrong, with its offset in `fault_at`. */
const char *tl_parse_time(const char *text, uint64_t *ns, size_t *fault_at);

/* Returned by value, so that `tl_show_time(ns).text` can be an argument of printf. */
struct tl_shown {
    char text[64];
};

struct tl_shown tl_show_time(uint64_t ns);     /* 16.7 ms */
struct tl_shown tl_show_moment(uint64_t ns);   /* 1.234567s, which --since accepts */
struct tl_shown tl_show_count(uint64_t count); /* 1,234,567 */
struct tl_shown tl_show_size(uint64_t bytes);  /* 12.3 MB */
/* 1 call, 2 calls */
struct tl_shown tl_show_amount(uint64_t count, const char *one, const char *many);

#endif
