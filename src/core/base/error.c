#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void tl_describe(struct tl_error *error, const char *format, ...) {
    if (!error) return;
    int saved = errno; /* TL_FAIL reads its code afterwards */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    errno = saved;
}
