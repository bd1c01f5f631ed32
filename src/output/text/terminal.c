#include "output/text/terminal.h"

#include "core/base/clock.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRESS_DELAY_NS = 500000000, PROGRESS_PERIOD_NS = 100000000 };

size_t tl_whole_characters(const char *text, size_t size, size_t limit) {
    if (size <= limit) return size;
    for (int i = 0; i < 3 && limit && (text[limit] & 0xc0) == 0x80; i++) limit--;
    return limit;
}

static TL_PRINTF(4, 0) void print_between(FILE *out, const char *before, const char *after,
                                          const char *format, va_list arguments) {
    char *text = tl_vformat(format, arguments);
    char *shown = tl_printable(text);
    fprintf(out, "%s%s%s", before, shown, after);
    tl_free(shown);
    tl_free(text);
}

void tl_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_between(stderr, "tickline: ", "\n", format, arguments);
    va_end(arguments);
}

static bool is_capable_terminal(int fd) {
    const char *terminal = getenv("TERM");
    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static bool wants_colour(void) {
    const char *refusal = getenv("NO_COLOR");
    return !(refusal && *refusal) && is_capable_terminal(STDOUT_FILENO);
}

void tl_print(enum tl_style style, const char *format, ...) {
    static const char *const codes[] = {"", "\033[1m", "\033[2m", "\033[33m"};
    bool styled = style != TL_STYLE_PLAIN && wants_colour();
    va_list arguments;
    va_start(arguments, format);
    print_between(stdout, styled ? codes[style] : "", styled ? "\033[0m" : "", format, arguments);
    va_end(arguments);
}

void tl_progress_update(void *progress, uint64_t done, uint64_t total) {
    struct tl_progress *state = progress;
    uint64_t now = tl_monotonic_ns();
    if (!state->next_ns) state->next_ns = now + PROGRESS_DELAY_NS;
    if (now < state->next_ns || !total) return;
    state->next_ns = now + PROGRESS_PERIOD_NS;
    if (is_capable_terminal(STDERR_FILENO))
        state->shown_width =
            fprintf(stderr, "\r%s %3.0f%%", state->label, 100 * (double)done / (double)total);
}

void tl_progress_clear(struct tl_progress *progress) {
    if (progress->shown_width > 0) fprintf(stderr, "\r%*s\r", progress->shown_width, "");
    progress->shown_width = 0;
}
