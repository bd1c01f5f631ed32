#include "recorder/ingest/metadata.h"

#include "core/base/buffer.h"
#include "core/base/compiler.h"
#include "core/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 8, READS = 1000, PS_PER_NS = 1000 };

static void put_word(struct tl_buffer *line, const char *word) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    if (*word && !word[strspn(word, plain)]) {
        tl_put_chars(line, word);
        return;
    }
    tl_put_u8(line, '\'');
    for (; *word; word++) {
        if (*word == '\'') tl_put(line, "'\\'", 3);
        tl_put_u8(line, (uint8_t)*word);
    }
    tl_put_u8(line, '\'');
}

char *tl_shell_words(char *const *words) {
    struct tl_buffer line = {0};
    for (; *words; words++) {
        if (line.size) tl_put_u8(&line, ' ');
        put_word(&line, *words);
    }
    tl_put_u8(&line, '\0');
    return (char *)line.bytes;
}

void tl_write_command(struct tl_writer *writer, char *const *command) {
    char *line = tl_shell_words(command);
    tl_write_metadata(writer, "command", line);
    tl_free(line);
}

uint64_t tl_event_cost_ps(enum tl_clock clock) {
    uint64_t least_ns = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = tl_monotonic_ns();
        for (int i = 0; i < READS; i++) __asm__ volatile("" : : "r"(tl_clock_read(clock)));
        uint64_t took = tl_monotonic_ns() - start;
        least_ns = TL_MIN(least_ns, took);
    }
    return least_ns * PS_PER_NS / READS;
}

void tl_write_event_cost(struct tl_writer *writer, enum tl_clock clock) {
    char value[24];
    snprintf(value, sizeof value, "%" PRIu64, tl_event_cost_ps(clock));
    tl_write_metadata(writer, "event_cost_ps", value);
}
