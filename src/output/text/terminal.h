/* This folder holds what the output of all commands shares: tables, names, values and JSON. It keeps no
 * state, so any thread may call it. This file prints text for a person, with control characters spelled out,
 * and in colour only on a terminal. */
#ifndef TL_OUTPUT_TEXT_TERMINAL_H
#define TL_OUTPUT_TEXT_TERMINAL_H

#include "core/base/compiler.h"
#include "core/base/utf8.h"

#include <stdint.h>
#include <stdio.h>

/* Returns how many of the `size` bytes to keep, at most `limit`, so that no character is split. */
size_t tl_whole_characters(const char *text, size_t size, size_t limit);

/* Prints "tickline: ", the message made printable and a newline to standard error. */
void tl_complain(const char *format, ...) TL_PRINTF(1, 2);

enum tl_style { TL_STYLE_PLAIN, TL_STYLE_BOLD, TL_STYLE_DIM, TL_STYLE_WARNING };

/* Prints to standard output. Control characters are spelled out, so the text cannot hold a newline. */
void tl_print(enum tl_style style, const char *format, ...) TL_PRINTF(2, 3);

/* A percentage that appears on standard error, if that is a terminal, after half a second of work. Set the
 * label, and zero the rest. */
struct tl_progress {
    const char *label;
    uint64_t next_ns;
    int shown_width;
};

/* `progress` is a tl_progress. */
void tl_progress_update(void *progress, uint64_t done, uint64_t total);
void tl_progress_clear(struct tl_progress *progress);

#endif
