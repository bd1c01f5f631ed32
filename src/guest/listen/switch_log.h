/* The text file of context switches that easy_profiler's SystemTap script writes, and a dump takes in. */
#ifndef TL_GUEST_LISTEN_SWITCH_LOG_H
#define TL_GUEST_LISTEN_SWITCH_LOG_H

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/capture/capture.h"
#include "core/format/prof/file.h"

struct tl_logged_wait {
    uint64_t begin, end, next_tid;
    char next_name[64];
};

struct tl_thread_waits {
    TL_ARRAY(struct tl_logged_wait) finished;
    struct tl_logged_wait open; /* if it has a begin */
};

struct tl_switch_log {
    uint64_t begin, end;  /* waits wholly outside are passed over */
    struct tl_map places; /* from a tid to 1 more than its place in `threads` */
    TL_ARRAY(struct tl_thread_waits) threads;
    uint64_t bad_lines;
};

/* Takes the waits of the capture's threads. A missing file has none. */
void tl_switch_log_read(struct tl_switch_log *log, const char *path, const struct tl_capture *capture);
/* As tl_easy_options.next_switch. */
bool tl_switch_log_next(void *log, uint32_t tid, size_t index, struct tl_prof_switch *found);
void tl_switch_log_release(struct tl_switch_log *log);

#endif
