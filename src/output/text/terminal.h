/* Text on its way to a person: safe to print, coloured only on a terminal. */
#ifndef TL_OUTPUT_TEXT_TERMINAL_H
#define TL_OUTPUT_TEXT_TERMINAL_H

#include "core/base/compiler.h"
#include "core/base/utf8.h"

#include <stdint.h>
#include <stdio.h>

/* Where to cut `size` bytes to at most `limit`, without splitting a character. */
size_t tl_whole_characters(const char *text, size_t size, size_t limit);

/* Prints "tickline: ", the message made printable and a newline to standard error. */
void tl_complain(const char *format, ...) TL_PRINTF(1, 2);

enum tl_style { TL_STYLE_PLAIN, TL_STYLE_BOLD, TL_STYLE_DIM, TL_STYLE_WARNING };

/* Prints to standard output, made printable; so it cannot hold a newline. */
void tl_print(enum tl_style style, const char *format, ...) TL_PRINTF(2, 3);

/* Shown on standard error if that is a terminal, once the work has proved long. Set just the label. */
struct tl_progress {
    const char *label;
    uint64_t next_ns;
    int shown_width;
};

/* `progress` is a tl_progress. */
void tl_progress_update(void *progress, uint64_t done, uint64_t total);
void tl_progress_clear(struct tl_progress *progress);

#endif
