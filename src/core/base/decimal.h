/* Spells numbers where printf is too slow, or may not be called. */
#ifndef TL_CORE_BASE_DECIMAL_H
#define TL_CORE_BASE_DECIMAL_H

#include <stdint.h>

enum { TL_MOST_DIGITS = 20 };

/* Writes no NUL. Returns the end. */
static inline char *tl_spell_decimal(char *at, uint64_t number) {
    char *end = at + 1;
    for (uint64_t limit = 10; number >= limit && end - at < TL_MOST_DIGITS; limit *= 10) end++;
    /* Two digits a step halve the chain of divisions that wait for each other. */
    char *digit = end;
    for (; number >= 10; number /= 100) {
        unsigned pair = (unsigned)(number % 100);
        *--digit = (char)('0' + pair % 10);
        *--digit = (char)('0' + pair / 10);
    }
    if (digit > at) *at = (char)('0' + number);
    return end;
}

#endif
