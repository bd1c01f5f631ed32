/* Asks the kernel what a descriptor stands for, and tells the recorder. */
#ifndef TL_GUEST_AGENT_CALLS_DESCRIBE_H
#define TL_GUEST_AGENT_CALLS_DESCRIBE_H

#include "core/ring/arena.h"

/* How much is wanted of a descriptor. */
enum tl_curiosity {
    TL_WANT_STREAM,   /* nothing, unless it is a pipe or a socket */
    TL_WANT_IDENTITY, /* a file's path can wait, as finding it takes longer than most reads */
    TL_WANT_PATH,
};

struct tl_described {
    uint32_t number; /* 0 if nothing was sent */
    bool lacks_path;
    bool may_change; /* it is a socket that will get its address unseen */
};

/* `is_new` says that the thread has just made it; `pair` is then the number of the other socket, or 0. */
struct tl_described tl_describe_descriptor(struct tl_arena *arena, int fd, enum tl_curiosity curiosity,
                                           bool is_new, uint32_t pair);
/* Sends the path that a description lacked. */
void tl_describe_path(int fd, uint32_t number);

#endif
