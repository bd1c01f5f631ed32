/* Tells the recorder which descriptors a poll, select or epoll has found ready. The call has succeeded, so
 * the kernel has just written the memory that these read. */
#ifndef TL_GUEST_AGENT_CALLS_POLLS_H
#define TL_GUEST_AGENT_CALLS_POLLS_H

#include "core/ring/arena.h"

#include <poll.h>
#include <sys/epoll.h>

void tl_tell_ready(uint64_t which, uint32_t events);
void tl_tell_ready_of_poll(struct tl_arena *arena, const struct pollfd *entries, uint32_t count, long ready);
/* Either set may be NULL. */
void tl_tell_ready_of_select(struct tl_arena *arena, const uint64_t *reading, const uint64_t *writing,
                             uint32_t count, long ready);
void tl_tell_ready_of_epoll(const struct epoll_event *events);
/* Before a call of epoll_ctl with those arguments. */
void tl_tell_interest(struct tl_arena *arena, const long *arguments);

#endif
