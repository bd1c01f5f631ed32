/* Writes Sysprof's marks, logs and counters into a capture, whether they came from a file or a ring. */
#ifndef TL_CORE_INGEST_SYSPROF_NOTES_H
#define TL_CORE_INGEST_SYSPROF_NOTES_H

#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/format/syscap/frame.h"
#include "core/ingest/catalog_writer.h"

#define TL_SYSCAP_CROWDED                                                                                    \
    "too many different Sysprof marks or counters were named; the rest share one name or are left out"

/* All zeros but for `catalog` is ready. */
struct tl_syscap_notes {
    struct tl_catalog_writer *catalog;
    struct tl_intern sites, counters; /* ids, by their definitions */
    struct tl_map bindings;           /* the counter that an id means in a scope */
    struct tl_buffer links;           /* the last set's counters, a u32 for each reading */
    uint64_t undefined_readings;
    bool is_crowded;
};

/* Writers choose counter ids without asking each other, so an id is sought in the narrow scope first. */
struct tl_syscap_scope {
    uint32_t narrow, wide;
};

void tl_syscap_notes_release(struct tl_syscap_notes *notes);

uint32_t tl_syscap_site(struct tl_syscap_notes *notes, enum tl_site_kind kind, const char *name);
/* Defines the frame's counters ahead of their turn, but does not rebind an id that is in use. */
void tl_syscap_foresee_counters(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                                struct tl_syscap_scope scope, uint32_t process);
/* `event` has the process, time and duration. False if the frame is of another type. */
bool tl_syscap_write_note(struct tl_syscap_notes *notes, const struct tl_syscap_frame *frame,
                          struct tl_syscap_scope scope, struct tl_event event);

#endif
