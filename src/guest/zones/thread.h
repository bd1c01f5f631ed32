/* What libtickline knows about each thread. It lies in the thread-local storage of the copy that made the
 * library, if that copy stays loaded. Otherwise it lies in the library, and a pthread key leads to it. */
#ifndef TL_GUEST_ZONES_THREAD_H
#define TL_GUEST_ZONES_THREAD_H

#include "core/ring/writer.h"

enum { TL_TRACKED_DEPTH = 256, TL_THREAD_NAME_SIZE = 64, TL_EASY_THREAD_WORDS = 14 };

struct tl_frame_times {
    _Atomic uint64_t last, max, sum, count;
    atomic_bool restart_max, restart_mean;
};

/* Kept small: a library that is loaded late gets its thread-local storage from a small reserve. */
struct tl_guest_thread {
    struct tl_ring_thread recorder;       /* unless the agent writes to the recorder */
    struct tl_ring_thread memory;         /* its ring is a block of guest/zones/store.c */
    uint32_t suppressors;                 /* the open zones that suppress their children */
    uint32_t depth;                       /* of the zones from tickline_zone_begin */
    uint8_t routes[TL_TRACKED_DEPTH / 2]; /* four bits for each of those; deeper ones are like the last */
    uint32_t callbacks;                   /* of subscribers, that it is in */
    uint32_t named_in_attach;             /* the `attach_count` at which it last sent its name */
    uint64_t last_frame_mark;
    struct tl_frame_times frames;
    uint32_t serial, blocks; /* for guest/zones/store.c */
    char name[TL_THREAD_NAME_SIZE];
    uint64_t easy[TL_EASY_THREAD_WORDS]; /* for guest/easy/thread.h */
};

struct tl_threads {
    ptrdiff_t offset; /* from the thread pointer; 0 if they are keyed */
    pthread_key_t key;
    struct tl_keyed_thread *first, *last_probed;
};

struct tl_library;

/* For a library that has just been mapped. False if there is no key to be had. */
bool tl_threads_start(struct tl_threads *threads);
/* Gives the calling thread its state, unless it has one. False if there is no memory. */
bool tl_threads_admit(struct tl_library *library);
/* For the destructor of another key, by which time ours may have been cleared. */
void tl_threads_readmit(const struct tl_threads *threads, struct tl_guest_thread *thread);

#endif
