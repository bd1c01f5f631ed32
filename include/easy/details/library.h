/* What the C++ headers of the easy_profiler drop-in call in libtickline. Not for direct use, but programs
 * are compiled against it, so it can only grow. */
#ifndef TICKLINE_EASY_LIBRARY_H
#define TICKLINE_EASY_LIBRARY_H

#include <tickline/listen.h>

/* Lives for ever. */
typedef struct tickline_easy_descriptor {
    tickline_site site;
    uint64_t key;
    uint32_t number; /* of the site */
    uint32_t id;     /* in a .prof file */
} tickline_easy_descriptor;

/* A block that the caller owns. It must be moved and destroyed on the thread that began it. */
typedef struct tickline_easy_block {
    const tickline_easy_descriptor *descriptor;
    const char *name;
    uint64_t begin, end;
    uint32_t level; /* 0 unless open */
    struct tickline_easy_block *outer;
} tickline_easy_block;

// clang-format off

/* The first call for a key wins. With no key, `site` is its own. Never NULL. */
TL_API_(const tickline_easy_descriptor *tickline_easy_describe(const char *key, const tickline_site *site), NULL)

/* Returns what tickline_easy_leave takes, which ends the block unless tickline_easy_end has. */
TL_API_(uint64_t tickline_easy_enter(const tickline_easy_descriptor *descriptor, const char *name), 0)
TL_API_(void tickline_easy_leave(uint64_t scope), )
TL_API_(void tickline_easy_begin(const tickline_easy_descriptor *descriptor, const char *name), )
TL_API_(void tickline_easy_end(void), )
TL_API_(void tickline_easy_block_begin(tickline_easy_block *block), )
TL_API_(void tickline_easy_block_move(tickline_easy_block *to, tickline_easy_block *from), )
TL_API_(void tickline_easy_block_destroy(tickline_easy_block *block), )

TL_API_(void tickline_easy_event(const tickline_easy_descriptor *descriptor, const char *name), )
TL_API_(void tickline_easy_between(const tickline_easy_descriptor *descriptor, const char *name, uint64_t begin,
                                   uint64_t end), )
/* `size` is in bytes. */
TL_API_(void tickline_easy_value(const tickline_easy_descriptor *descriptor, const char *name, unsigned type,
                                 const void *data, size_t size, bool is_array, uint64_t id), )

/* Returns the thread's first name, which lives as long as the thread. */
TL_API_(const char *tickline_easy_name_thread(const char *name), "")
TL_API_(bool tickline_easy_is_main_thread(void), false)
TL_API_(uint64_t tickline_easy_main_frame_time(tickline_frame_figure figure), 0)

/* These two print their faults on stderr, as their callers have no way to return them. */
TL_API_(uint32_t tickline_easy_dump(const char *path), 0)
TL_API_(void tickline_easy_listen(uint16_t port), )

TL_API_(void tickline_easy_set_tracing(bool enabled), )
TL_API_(bool tickline_easy_is_tracing(void), false)
TL_API_(void tickline_easy_set_switch_log(const char *path), )
TL_API_(const char *tickline_easy_switch_log(void), "")

// clang-format on

#endif
