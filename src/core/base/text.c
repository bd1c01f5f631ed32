#include "core/base/text.h"

#include "core/base/memory.h"

#include <stdio.h>
#include <string.h>

char *tl_strdup(const char *text) {
    return tl_strndup(text, strlen(text));
}

char *tl_strndup(const char *text, size_t size) {
    char *copy = tl_alloc(size + 1, 1);
    if (size) memcpy(copy, text, size);
    return copy;
}

char *tl_vformat(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = (size_t)TL_MAX(length, 0) + 1;
    char *text = tl_alloc(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *tl_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    return text;
}

bool tl_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), size = strlen(suffix);
    return length >= size && strcmp(text + length - size, suffix) == 0;
}

bool tl_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *tl_basename(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
