/* The number under which the recorder knows each file descriptor. A descriptor is described once, and again
 * after a change. Nothing here waits. */
#ifndef TL_GUEST_AGENT_CALLS_DESCRIPTORS_H
#define TL_GUEST_AGENT_CALLS_DESCRIPTORS_H

#include "guest/agent/calls/describe.h"

enum { TL_EVERY_DESCRIPTOR = -1 };

/* False if there is no memory; then call none of the others. */
bool tl_descriptors_start(bool is_cramped);

/* Its number is 0 if the descriptor is bad or cannot be asked about. */
struct tl_described tl_descriptor_find(struct tl_arena *arena, int fd, enum tl_curiosity curiosity);
/* Describes a descriptor that the thread has just made, so that forked children know it by one number. `pair`
 * is the number of a socket's peer, or 0. Returns its own. */
uint32_t tl_descriptor_introduce(struct tl_arena *arena, int fd, uint32_t pair);
/* Gives a copy the number of its original, as nothing else may show that two eventfds are one. */
void tl_descriptor_duplicate(struct tl_arena *arena, int original, int copy);
/* Sends the path of a descriptor that was described without one, if it still has that number. */
void tl_descriptor_add_path(struct tl_arena *arena, int fd, uint32_t number);
/* Stays the same for as long as the descriptor is sure to stand for the same thing; 0 during a change. */
uint32_t tl_descriptor_stamp(int fd);

/* Call these around whatever may make a descriptor stand for something else. If the end never comes, finding
 * it just costs more. */
void tl_descriptor_begin_change(int fd);
void tl_descriptor_end_change(int fd);
/* Both at once. */
void tl_descriptor_forget(int fd);

#endif
