/* Reads a file of /proc by lines, for code that may call no library. */
#ifndef TL_CORE_BASE_PROC_LINES_H
#define TL_CORE_BASE_PROC_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tl_proc_lines {
    long fd;
    size_t at, size;
    char buffer[512], line[512];
};

/* A relative path starts from the descriptor `folder`. A file that cannot be read has no lines. */
void tl_proc_lines_open(struct tl_proc_lines *lines, long folder, const char *path);
/* The next line, without its line end and cut to fit; NULL after the last. */
const char *tl_proc_lines_next(struct tl_proc_lines *lines);
/* What follows `label` on the next line that begins with it; NULL if none does. */
const char *tl_proc_lines_find(struct tl_proc_lines *lines, const char *label);
void tl_proc_lines_close(struct tl_proc_lines *lines);

/* Reads the next run of digits in a base of at most 16, and moves past it. 0 if there is none, or no text. */
uint64_t tl_next_number(const char **text, unsigned base);

#endif
