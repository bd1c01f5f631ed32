#include "core/base/proc_lines.h"

#include "core/base/bare_text.h"
#include "core/base/syscall.h"

#include <fcntl.h>

void tl_proc_lines_open(struct tl_proc_lines *lines, long folder, const char *path) {
    *lines = (struct tl_proc_lines){.fd = TL_SYSCALL(openat, folder, (long)path, O_RDONLY | O_CLOEXEC)};
}

void tl_proc_lines_close(struct tl_proc_lines *lines) {
    if (lines->fd >= 0) TL_SYSCALL(close, lines->fd);
}

static bool has_more(struct tl_proc_lines *lines) {
    if (lines->at < lines->size) return true;
    long size = lines->fd < 0 ? 0 : TL_SYSCALL(read, lines->fd, (long)lines->buffer, sizeof lines->buffer);
    lines->at = 0;
    lines->size = size < 0 ? 0 : (size_t)size;
    return lines->size;
}

const char *tl_proc_lines_next(struct tl_proc_lines *lines) {
    if (!has_more(lines)) return NULL;
    size_t size = 0;
    for (char letter; has_more(lines) && (letter = lines->buffer[lines->at++]) != '\n';)
        if (size + 1 < sizeof lines->line) lines->line[size++] = letter;
    lines->line[size] = '\0';
    return lines->line;
}

const char *tl_proc_lines_find(struct tl_proc_lines *lines, const char *label) {
    for (const char *line; (line = tl_proc_lines_next(lines));) {
        const char *rest = tl_after(line, label);
        if (rest) return rest;
    }
    return NULL;
}

static unsigned digit_of(char letter) {
    if (letter >= 'a') return (unsigned)(letter - 'a' + 10);
    return letter >= '0' && letter <= '9' ? (unsigned)(letter - '0') : UINT8_MAX;
}

uint64_t tl_next_number(const char **text, unsigned base) {
    const char *at = *text;
    uint64_t number = 0;
    while (at && *at && digit_of(*at) >= base) at++;
    if (at && base == 16 && at[0] == '0' && at[1] == 'x') at += 2;
    for (; at && digit_of(*at) < base; at++) number = number * base + digit_of(*at);
    *text = at;
    return number;
}
