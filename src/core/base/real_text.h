/* Spells a real number so that it reads back the same, whatever the locale. */
#ifndef TL_CORE_BASE_REAL_TEXT_H
#define TL_CORE_BASE_REAL_TEXT_H

#include <stdbool.h>

enum { TL_REAL_TEXT = 48 };

/* Gives NaN, Infinity, -Infinity, or a number with a point or an exponent, such as 1.0, 0.1 or 1e+20. With
 * `is_float`, the number has only the digits that a float needs. */
void tl_spell_real(char text[TL_REAL_TEXT], double number, bool is_float);

#endif
