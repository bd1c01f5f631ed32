/* A port says where a thread's ring is, so that libtickline can write to it inline. The ring is a recorder's,
 * or a block of the program's own memory. Assembly reads this file too.
 *
 * A process may hold the agent and several copies of the library. They find each other through an ELF note,
 * and all write through the same port, so that each thread has one stream of events. */
#ifndef TL_CORE_RING_PORT_H
#define TL_CORE_RING_PORT_H

#include "core/ring/writer.h"

#define TL_PORT_THREAD 0
#define TL_PORT_EPOCH 8

#ifndef __ASSEMBLER__
#ifdef __aarch64__
#include "core/ring/aarch64/put.h"
#else
#include "core/ring/x86_64/put.h"
#endif

struct tl_port {
    /* From the thread pointer to something that begins like a struct tl_ring_thread, whose ring in turn
     * begins like a struct tl_ring. */
    ptrdiff_t thread_offset;
    const _Atomic uint64_t *epoch;
};

/* A writer's functions of the same names, for libtickline, which uses the agent's if there is one. */
struct tl_ring_calls {
    void (*write_event)(const struct tl_raw_event *event);
    const struct tl_arena_view *(*arena)(void);
    const struct tl_arena_view *(*hold)(void);
    void (*let_go)(void);
    uint64_t (*now)(void);
    uint32_t (*forbidden)(void);
};

extern const struct tl_ring_calls tl_ring_calls;

/* These write an event inline. Each returns 0 if it has written nothing, and the second otherwise the event's
 * time. */
TL_ALWAYS_INLINE bool tl_port_put(const struct tl_port *port, uint32_t tag, uint64_t sp) {
    return tl_put_slot(port->thread_offset, port->epoch, tag, sp);
}
uint64_t tl_port_put_record(const struct tl_port *port, const struct tl_raw_event *event);

/* Tries whichever of the two suits the event. It sets the time of a record that it has written. */
static inline bool tl_port_try(const struct tl_port *port, struct tl_raw_event *event) {
    if (event->tag >> TL_SITE_BITS < TL_SLOT_FIRST_RECORD)
        return !event->time && tl_port_put(port, event->tag, event->sp);
    uint64_t time = tl_port_put_record(port, event);
    if (time) event->time = time;
    return time;
}
#endif

#endif
