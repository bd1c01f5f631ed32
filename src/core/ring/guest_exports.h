/* A process may hold the agent and several copies of our libraries, some with no symbols. They find each
 * other through an ELF note. */
#ifndef TL_CORE_RING_GUEST_EXPORTS_H
#define TL_CORE_RING_GUEST_EXPORTS_H

#include "core/base/compiler.h"
#include "core/base/cursor.h"
#include "core/base/elf_note.h"
#include "core/ring/port.h"

#include <string.h>

/* How a running process's libtickline is told that a recording has begun or ended: fill in `arena_id`, then
 * set TL_ATTACH_REQUESTED, which has a byte to itself so that another process can. The library answers at its
 * next event. It never writes through an agent that was injected, since that goes away again. */
struct tl_attach_control {
    _Atomic uint32_t active; /* the library's routes, and the two bits below */
    int32_t arena_id;        /* to join; or -1 */
    uint32_t clock;          /* the library's enum tl_clock, which the arena must have too */
    int32_t refusal;         /* the errno with which the library failed to join */
};

enum {
    TL_ATTACH_REQUESTED = 1 << 8,
    TL_ANSWERING = 1 << 9, /* makes other threads wait for the answer, rather than skip their events */
};

struct tl_guest_exports {
    uint32_t version; /* TL_ARENA_VERSION; the rest means nothing if that differs */
    const struct tl_ring_calls *_Atomic recorder; /* the agent's, which go with `port` */
    struct tl_port port;
    struct tl_library *_Atomic library;
    const struct tl_agent *_Atomic agent;
    /* The library's. The function gives NULL unless it writes to a recorder. */
    struct tl_attach_control *attach_control;
    struct tl_runtime_table *(*runtime_table)(void);
};

#define TL_NOTE_OWNER "tickline"

/* Defines this module's `tl_guest_exports`, and the note that holds the distance to it. */
#define TL_DEFINE_EXPORTS()                                                                                  \
    __attribute__((used)) struct tl_guest_exports tl_guest_exports = {.version = TL_ARENA_VERSION};          \
    __asm__(".pushsection .note.tickline, \"a\", %note; .balign 4; .long 9, 4, 1;"                           \
            ".asciz \"" TL_NOTE_OWNER "\"; .balign 4; .long tl_guest_exports - .; .popsection")

/* Where the next of our notes in a segment points, counted from where `notes` lie; 0 after the last. */
static inline uintptr_t tl_next_exports(struct tl_cursor *notes) {
    struct tl_cursor description = tl_take_elf_note(notes, TL_NOTE_OWNER, 1);
    uintptr_t place = (uintptr_t)description.at;
    int32_t distance = (int32_t)tl_take_u32(&description);
    return description.failed ? 0 : place + (uintptr_t)(intptr_t)distance;
}

/* What the loaded modules export between them. */
struct tl_found_exports {
    const struct tl_ring_calls *recorder;
    struct tl_port port;
    struct tl_runtime_table *(*runtime_table)(void);
    struct tl_library *library;
    const struct tl_agent *agent;
    bool has_other_version; /* some module is of another TL_ARENA_VERSION */
};

struct tl_found_exports tl_find_exports(void);

#endif
