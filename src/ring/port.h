/* Where libtickline sends events: a recorder's rings, or its own memory. Assembly reads this file too.
 *
 * A process may hold the agent and several copies of the library. They find each other through an ELF note,
 * and all write through the port of the first, so that each thread has one stream of events. */
#ifndef TL_RING_PORT_H
#define TL_RING_PORT_H

#include "ring/writer.h"

#define TL_PORT_THREAD 0
#define TL_PORT_EPOCH 8

#ifndef __ASSEMBLER__
#ifdef __aarch64__
#include "ring/aarch64/put.h"
#else
#include "ring/x86_64/put.h"
#endif

struct tl_port {
    /* From the thread pointer to something that begins like a struct tl_ring_thread, whose ring in turn
     * begins like a struct tl_ring. */
    ptrdiff_t thread_offset;
    const _Atomic uint64_t *epoch;
    /* For when the fast way fails. */
    void (*write)(const struct tl_raw_event *event);
    const struct tl_arena_view *(*arena)(void); /* NULL for memory, as are the next two */
    const struct tl_arena_view *(*hold)(void);
    void (*let_go)(void);
};

/* The fast ways. Each returns 0 if it has written nothing, and the second otherwise the event's time. */
TL_ALWAYS_INLINE bool tl_port_put(const struct tl_port *port, uint32_t tag, uint64_t sp) {
    return tl_put_slot(port->thread_offset, port->epoch, tag, sp);
}
uint64_t tl_port_put_record(const struct tl_port *port, const struct tl_raw_event *event);

/* Returns a record's time if it took the fast way, else 0. */
static inline uint64_t tl_port_write(const struct tl_port *port, const struct tl_raw_event *event) {
    bool is_record = event->tag >> TL_SITE_BITS >= TL_EVENT_FIRST_RECORD;
    if (!is_record && !event->time && tl_port_put(port, event->tag, event->sp)) return 0;
    uint64_t time = is_record ? tl_port_put_record(port, event) : 0;
    if (!time) port->write(event);
    return time;
}

/* The port of this copy of ring/writer.c, once that has attached. */
const struct tl_port *tl_ring_port(void);
#endif

#endif
