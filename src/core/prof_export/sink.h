/* The file that an export fills: it counts what the header needs, and can take records back. After an error
 * it writes nothing more. */
#ifndef TL_CORE_PROF_EXPORT_SINK_H
#define TL_CORE_PROF_EXPORT_SINK_H

#include "core/format/prof/file.h"

enum { TL_EASY_MAX_LEVELS = 255 };

struct tl_easy_sink {
    int fd, error;
    uint64_t flushed;
    struct tl_buffer buffer;
    struct tl_prof_header header;
    /* Models how easy_profiler's reader will nest the thread's records. These are the records that have no
     * parent yet, except that a later one with at least as many levels replaces an earlier one. */
    struct tl_easy_root {
        uint64_t begin, end;
        uint64_t earliest; /* the earliest begin of the records that it replaces */
        uint32_t levels;
    } roots[TL_EASY_MAX_LEVELS];
    size_t root_count;
};

struct tl_easy_position {
    uint64_t offset;
    struct tl_prof_header header;
};

struct tl_easy_position tl_easy_position(const struct tl_easy_sink *sink);
void tl_easy_rewind(struct tl_easy_sink *sink, const struct tl_easy_position *position);

/* Starts a thread's context switches or its blocks, and ends them by filling in their number. */
struct tl_easy_position tl_easy_begin_list(struct tl_easy_sink *sink);
void tl_easy_end_list(struct tl_easy_sink *sink, const struct tl_easy_position *start);

void tl_easy_add_switch(struct tl_easy_sink *sink, const struct tl_prof_switch *wait);
/* False if the record, with `depth` enclosing blocks still to come, would nest more deeply than the format
 * allows. */
bool tl_easy_add_record(struct tl_easy_sink *sink, const struct tl_prof_record *record, bool is_value,
                        uint32_t depth);

/* Writes the rest and the header, and frees the buffer. Returns 0 or a negative errno. */
int tl_easy_finish(struct tl_easy_sink *sink);

#endif
