/* Spells numbers where printf is too slow, or may not be called. */
#ifndef TL_CORE_BASE_DECIMAL_H
#define TL_CORE_BASE_DECIMAL_H

#include <stdint.h>

enum { TL_MOST_DIGITS = 20 };

/* Writes no NUL. Returns the end. */
static inline char *tl_spell_decimal(char *at, uint64_t number) {
    char *end = at + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) end++;
    for (char *digit = end; digit > at; number /= 10) *--digit = (char)('0' + number % 10);
    return end;
}

#endif
