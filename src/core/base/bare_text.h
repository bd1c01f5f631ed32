/* Strings, for code that may call no library. */
#ifndef TL_CORE_BASE_BARE_TEXT_H
#define TL_CORE_BASE_BARE_TEXT_H

#include <stddef.h>

/* What follows `prefix` in `text`, or NULL if it does not begin so. */
static inline const char *tl_after(const char *text, const char *prefix) {
    while (*prefix)
        if (*text++ != *prefix++) return NULL;
    return text;
}

/* Returns the end of the copy, where its NUL is. */
static inline char *tl_append(char *to, const char *text) {
    while ((*to = *text++)) to++;
    return to;
}

#endif
