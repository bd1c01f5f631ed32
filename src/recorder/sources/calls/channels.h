/* A channel is what one thread waits on and another acts on, apart from futexes and signals: a pipe, an
 * eventfd, one direction of a connection, an address, or a file's locks. Times are ticks. */
#ifndef TL_RECORDER_SOURCES_CALLS_CHANNELS_H
#define TL_RECORDER_SOURCES_CALLS_CHANNELS_H

#include "core/base/array.h"
#include "core/base/intern.h"

/* A system call that may end another thread's wait. */
struct tl_act {
    uint64_t start, end;      /* the end is UINT64_MAX while it is under way */
    uint32_t thread, process; /* 0 if there is no act */
    uint32_t stack;           /* the agent's number */
};

/* Whether it was under way at or after that time. */
static inline bool tl_act_reaches(const struct tl_act *act, uint64_t time) {
    return act->thread && act->end >= time;
}

enum tl_channel_family {
    TL_CHANNEL_INODE, /* for a Unix socket, what it sends */
    TL_CHANNEL_EVENTFD,
    TL_CHANNEL_DESCRIPTOR, /* of a process, where nothing better is known */
    TL_CHANNEL_CONNECTION,
    TL_CHANNEL_ADDRESS,
    TL_CHANNEL_LOCKS,
    TL_CHANNEL_IPC,
};

struct tl_channel {
    uint64_t key;
    struct tl_act first_write;                    /* since the last read */
    struct tl_act last_write, latest_write;       /* the second may be under way, or read already */
    struct tl_act read, hang_up, earlier_hang_up; /* a hang-up is also the release of a lock */
    uint64_t whole_release;                       /* when all of a file's locks were last released */
    bool is_latest_read;
    bool has_been_read;
    uint8_t unanswered_writes; /* since the other direction was last written */
    uint64_t unread_bytes;
    /* Who last wrote to it or locked it, and who last read it. The pid is also that of whoever holds its end.
     */
    uint32_t writer, writer_pid, reader;
    uint32_t maker_pid;       /* 0 unless it was made during the recording */
    uint32_t closer_pid;      /* the last to close a socket's end */
    struct tl_channel *peer;  /* of a Unix socket */
    struct tl_map *interests; /* of an epoll: descriptors' numbers, by the data of their events */
    bool is_in_use;           /* for tl_channels_sweep */
    uint64_t numbers[3];
    size_t size;
    uint8_t bytes[];
};

/* All zeros is an empty table. */
struct tl_channels {
    struct tl_intern by_identity;
    TL_ARRAY(struct tl_channel *) all;
    uint64_t last_key;
};

/* Finds or makes one. It lasts until a sweep finds it out of use. */
struct tl_channel *tl_channel_for(struct tl_channels *channels, enum tl_channel_family family, uint64_t first,
                                  uint64_t second, struct tl_bytes bytes);
/* Keeps the channel, which may be NULL, through the next sweep. */
void tl_channel_keep(struct tl_channel *channel);
void tl_channels_sweep(struct tl_channels *channels);
void tl_channels_release(struct tl_channels *channels);

void tl_channel_begin_write(struct tl_channel *channel, struct tl_act act);
/* `bytes` is negative if the write has failed. */
void tl_channel_end_write(struct tl_channel *channel, struct tl_act act, int64_t bytes);
/* The write that has ended a wait to read which began at `since`; or NULL. */
const struct tl_act *tl_channel_waking_write(const struct tl_channel *channel, uint64_t since);
/* A thread has learnt of all that was written so far. */
void tl_channel_notice(struct tl_channel *channel);

#endif
