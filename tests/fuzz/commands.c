#include "commands.h"

#include "cli/commands.h"
#include "core/base/text.h"
#include "core/capture/chunk_reader.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"
#include "target.h"

#include <jansson.h>
#include <unistd.h>

const struct tl_command *const tl_commands[] = {&tl_report_command, &tl_why_command,  &tl_diff_command,
                                                &tl_export_command, &tl_list_command, NULL};

#define EXPORT(words) "export @ -o exported --to " words
#define PART " --since 100us --until 30500us"

static const char *const lines[] = {
    "report @",
    "report @ --json",
    "report @" PART,
    "report @ --json --thread main" PART,
    "report @ --tree",
    "report @ --tree --json" PART,
    "report @ --bottom-up",
    "report @ --by-thread --sort p99",
    "report @ --by-thread --json",
    "report @ --by-arg id",
    "why work @",
    "why step @ --json",
    "why task @" PART,
    "why --frames @",
    "diff @ @ --fail-over 5",
    "diff sample @ --json",
    "diff @ sample",
    EXPORT("tick"),
    EXPORT("tick") PART,
    EXPORT("perfetto"),
    EXPORT("chrome"),
    EXPORT("chrome") PART,
    EXPORT("easy"),
    EXPORT("sysprof"),
    EXPORT("pprof --weight wall"),
    EXPORT("pprof --weight allocations"),
    EXPORT("folded --weight spans"),
    EXPORT("svg --weight blocked"),
    EXPORT("csv"),
    EXPORT("csv --table samples"),
    EXPORT("csv --table counters"),
    EXPORT("csv --table allocations"),
    /* These ask the viewer's routes, too. */
    EXPORT("html"),
    EXPORT("html") PART,
};

void require_json(const void *bytes, size_t size) {
    json_t *root = json_loadb(bytes, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    REQUIRE(root);
    json_decref(root);
}

void require_sound_chunks(const struct tl_capture *capture) {
    tl_capture_walk_spans(capture, &TL_SELECT_ALL, &(struct tl_span_visitor){0});
    struct tl_event_walk *walk = tl_event_walk_new(capture, &TL_SELECT_ALL, TL_ALL_EVENTS);
    while (tl_event_walk_next(walk)) continue;
    tl_event_walk_free(walk);
    for (uint32_t kind = 0; kind < TL_CHUNK_EVENTS + TL_EVENT_KINDS; kind++) {
        struct tl_chunk_run run = tl_capture_chunks(capture, kind);
        for (const struct tl_chunk *chunk = run.begin; chunk < run.end; chunk++) REQUIRE(!chunk->damaged);
    }
}

static void require_json_in(const char *path) {
    struct tl_buffer text = read_file(path);
    require_json(text.bytes, text.size);
    tl_buffer_release(&text);
}

int run_command(const char *line, int fd) {
    char path[32], *words[16], *copy = tl_strdup(line), *rest = copy;
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int count = 0;
    for (char *word; (word = strsep(&rest, " "));) words[count++] = strcmp(word, "@") == 0 ? path : word;
    words[count] = NULL;
    /* Replacing a file makes some file systems wait for the disk. */
    unlink("printed");
    unlink("exported");
    REQUIRE(freopen("printed", "w", stdout));
    int status = tl_run_command(tl_find_command(copy), count, words);
    fflush(stdout);
    tl_free(copy);
    return status;
}

void run_and_check(const char *line, int fd) {
    int status = run_command(line, fd);
    REQUIRE(status != TL_EXIT_USAGE);
    if (!status && strstr(line, "--json")) require_json_in("printed");
    if (!status && strstr(line, "--to chrome")) require_json_in("exported");
}

void run_commands(int fd, uint64_t choice) {
    enum { LIBRARY_SHARES = 3 };
    choice %= TL_COUNT(lines) + LIBRARY_SHARES;
    for (size_t i = 0; i < TL_COUNT(lines); i++)
        if (is_thorough || i == choice) run_and_check(lines[i], fd);
    if (is_thorough || choice >= TL_COUNT(lines)) read_through_library(fd);
}
