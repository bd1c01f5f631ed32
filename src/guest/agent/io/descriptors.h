/* What each file descriptor stands for, as /proc spells it. It is asked once, and again after a change. Any
 * thread, also in a signal handler; nothing here waits. */
#ifndef TL_GUEST_AGENT_IO_DESCRIPTORS_H
#define TL_GUEST_AGENT_IO_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TL_EVERY_DESCRIPTOR = -1, TL_SHORT_PATH_WORDS = 29 };

struct tl_descriptor_name {
    uint64_t stamp;
    uint32_t size; /* 0 if it is not known; that of `words` if it is longer */
    uint64_t words[TL_SHORT_PATH_WORDS];
};

/* False if there is no memory; then call none of the others. */
bool tl_descriptors_start(void);
/* Finds the descriptor's name. If the program `closes_unseen`, by inline system calls, the kernel is asked
 * every time. */
void tl_descriptor_name(int fd, struct tl_descriptor_name *name, bool closes_unseen);
/* Whether the descriptor has stood for the same thing since it was named. */
bool tl_descriptor_still_is(int fd, const struct tl_descriptor_name *name);
/* Asks the kernel. Returns the size, without a NUL; 0 if it does not say. */
size_t tl_descriptor_read_link(int fd, void *text, size_t room);

/* Call these around whatever may make a descriptor stand for something else. If the end never comes, names
 * just cost more. */
void tl_descriptor_begin_change(int fd);
void tl_descriptor_end_change(int fd);

#endif
