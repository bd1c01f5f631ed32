/* The unwind information of an area of stubs, copied out of the process that has it. */
#ifndef TL_RECORDER_STACKS_STUBS_H
#define TL_RECORDER_STACKS_STUBS_H

#include "core/protocol/plan.h"
#include "core/unwind/eh_frame.h"

struct tl_stubs {
    size_t users;
    uint64_t size; /* of the whole area */
    struct tl_eh_frame frame;
    uint8_t bytes[];
};

/* Any thread. Says what the area at that address holds, in case the process ends before it is read. Only the
 * latest are kept. The plans are borrowed until tl_stubs_expect_none. */
void tl_stubs_expect(uint32_t pid, uint64_t address, const struct tl_plan *plan, uint64_t bias);
void tl_stubs_expect_none(void);

/* NULL unless an area begins at `address` and ends within `limit` bytes. It has one user. */
struct tl_stubs *tl_stubs_read(uint32_t pid, uint64_t address, uint64_t limit);
/* Takes a user away; accepts NULL. */
void tl_stubs_drop(struct tl_stubs *stubs);

#endif
