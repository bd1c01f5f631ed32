/* An agent that a recorder has mapped into a process: the recorder's end of core/protocol/visit.h. */
#ifndef TL_RECORDER_INJECT_RESIDENT_H
#define TL_RECORDER_INJECT_RESIDENT_H

#include "core/protocol/plan.h"
#include "recorder/inject/image.h"
#include "recorder/inject/maps.h"
#include "recorder/inject/tracee.h"

struct tl_resident_area {
    struct tl_visited_area listed;
    struct tl_plan plan; /* zeros once it is reverted */
    struct tl_edit *edits;
};

struct tl_resident {
    uint64_t address; /* of its visit */
    struct tl_visit visit;
    TL_ARRAY(struct tl_resident_area) areas; /* as of the last step */
};

typedef TL_ARRAY(struct tl_resident) tl_residents;

/* These need the process's memory to be open, and not its threads to be held. */
tl_residents tl_residents_find(const struct tl_tracee *tracee, const tl_code_mappings *mappings);
void tl_residents_release(tl_residents *residents);
bool tl_resident_is_recording(const struct tl_tracee *tracee, const struct tl_resident *resident);
void tl_resident_release(struct tl_resident *resident);

/* The rest need the trampoline too, and return 0 or a negative errno. */
/* -EAGAIN if glibc has not set the process up, or not yet. Of the visit, fill in what is about the arena. */
int tl_resident_load(struct tl_tracee *tracee, struct tl_image *image, struct tl_visit visit,
                     bool needs_errno, struct tl_resident *resident);
int tl_resident_step(struct tl_tracee *tracee, struct tl_resident *resident, enum tl_visit_step step,
                     bool has_writable_code);
int tl_resident_unmap(struct tl_tracee *tracee, const struct tl_resident *resident);

/* The edit that holds an address of the process, or NULL. */
const struct tl_edit *tl_resident_edit_at(const struct tl_resident_area *area, uint64_t address);

#endif
