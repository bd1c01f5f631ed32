#include "core/base/real_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* printf writes the locale's decimal point, which may be a comma or several bytes. */
static void put_plain_point(char *text) {
    char *point = text + strspn(text, "-0123456789");
    if (*point == 'e') return;
    if (!*point) {
        memcpy(point, ".0", sizeof ".0");
        return;
    }
    const char *fraction = point + strcspn(point, "0123456789");
    *point = '.';
    memmove(point + 1, fraction, strlen(fraction) + 1);
}

void tl_spell_real(char text[TL_REAL_TEXT], double number, bool is_float) {
    if (!isfinite(number)) {
        snprintf(text, TL_REAL_TEXT, "%s", isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return;
    }
    for (int digits = is_float ? FLT_DIG : DBL_DIG;; digits++) {
        snprintf(text, TL_REAL_TEXT, "%.*g", digits, number);
        if (digits == DBL_DECIMAL_DIG || (is_float ? strtof(text, NULL) : strtod(text, NULL)) == number)
            break;
    }
    put_plain_point(text);
}
