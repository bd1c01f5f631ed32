#include "guest/listen/switch_log.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 1 << 16, MAX_LINE = 256 };

static const char SPACES[] = " \t\r";

static struct tl_thread_waits *waits_of(struct tl_switch_log *log, uint64_t tid) {
    uint64_t place = tl_map_get(&log->places, tid);
    return place ? &log->threads.items[place - 1] : NULL;
}

static bool take_number(char **text, uint64_t *number) {
    char *start = *text + strspn(*text, SPACES);
    if (*start < '0' || *start > '9') return false;
    *number = strtoull(start, text, 10);
    return strchr(SPACES, **text) != NULL;
}

static size_t without_trailing(const char *text, size_t size, const char *characters) {
    while (size && strchr(characters, text[size - 1])) size--;
    return size;
}

/* TICKS OUTGOING INCOMING, and after version 1.0.0 also NAME PID. The name can hold spaces. */
static void take_line(struct tl_switch_log *log, char *line) {
    if (!line[strspn(line, SPACES)]) return;
    uint64_t ticks, outgoing, incoming;
    if (!take_number(&line, &ticks) || !take_number(&line, &outgoing) || !take_number(&line, &incoming)) {
        log->bad_lines++;
        return;
    }
    struct tl_thread_waits *waits = waits_of(log, incoming);
    if (waits) {
        waits->open.end = ticks;
        /* Lines of different CPUs can be out of order, and then a wait would end before it began. */
        if (waits->open.begin && waits->open.begin < log->end && ticks > log->begin &&
            ticks >= waits->open.begin)
            TL_PUSH(&waits->finished, waits->open);
        waits->open.begin = 0;
    }
    waits = waits_of(log, outgoing);
    if (!waits) return;
    const char *name = line + strspn(line, SPACES);
    size_t size = without_trailing(name, strlen(name), SPACES);
    size = without_trailing(name, without_trailing(name, size, "0123456789"), SPACES);
    waits->open = (struct tl_logged_wait){.begin = TL_MAX(ticks, log->begin), .next_tid = incoming};
    memcpy(waits->open.next_name, name, TL_MIN(size, sizeof waits->open.next_name - 1));
}

/* Stops at `left` bytes, as the script may still be writing. */
static void take_lines(struct tl_switch_log *log, int fd, off_t left) {
    char *block = tl_alloc(BLOCK_BYTES, 1);
    char line[MAX_LINE];
    size_t size = 0;
    for (ssize_t got; left > 0 && (got = read(fd, block, BLOCK_BYTES)) > 0; left -= got) {
        for (ssize_t i = 0; i < got; i++) {
            if (block[i] == '\n') {
                line[size] = '\0';
                take_line(log, line);
                size = 0;
            } else if (size < MAX_LINE - 1) {
                line[size++] = block[i];
            }
        }
    }
    line[size] = '\0';
    take_line(log, line);
    tl_free(block);
}

void tl_switch_log_read(struct tl_switch_log *log, const char *path, const struct tl_capture *capture) {
    /* Anyone can put a FIFO at the default path. */
    int fd = tl_own_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (fd < 0) return;
    const struct tl_catalog *catalog = tl_capture_catalog(capture);
    TL_EXTEND(&log->threads, catalog->threads.count);
    for (size_t i = 0; i < catalog->threads.count; i++)
        tl_map_set(&log->places, catalog->threads.items[i].tid, i + 1);
    struct stat status;
    if (!fstat(fd, &status) && S_ISREG(status.st_mode)) take_lines(log, fd, status.st_size);
    tl_close_descriptor(fd);
}

bool tl_switch_log_next(void *log, uint32_t tid, size_t index, struct tl_prof_switch *found) {
    const struct tl_thread_waits *waits = waits_of(log, tid);
    if (!waits || index >= waits->finished.count) return false;
    const struct tl_logged_wait *wait = &waits->finished.items[index];
    *found = (struct tl_prof_switch){wait->begin, wait->end, wait->next_tid, wait->next_name};
    return true;
}

void tl_switch_log_release(struct tl_switch_log *log) {
    TL_EACH (waits, &log->threads) TL_RELEASE(&waits->finished);
    TL_RELEASE(&log->threads);
    tl_map_release(&log->places);
}
