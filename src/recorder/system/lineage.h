/* Tells which orphans are the program's descendants. Any thread may call it. The recorder does not adopt
 * orphans, as a worker may wait for its parent to become init. So it looks among the children of its own
 * ancestors, one of which adopts them. It knows a descendant by having seen it fork, or by the arena in its
 * environment or its memory. */
#ifndef TL_RECORDER_SYSTEM_LINEAGE_H
#define TL_RECORDER_SYSTEM_LINEAGE_H

#include "recorder/system/proc.h"

struct tl_lineage;

/* Call it before the program can leave any orphan. */
struct tl_lineage *tl_lineage_new(uint32_t program, int arena_id);
void tl_lineage_free(struct tl_lineage *lineage);

/* Nothing happens unless the parent is a descendant. */
void tl_lineage_note_fork(struct tl_lineage *lineage, uint32_t parent, uint32_t child);
/* Every fork before then has been noted. */
void tl_lineage_note_progress(struct tl_lineage *lineage, uint64_t ns);
void tl_lineage_add(struct tl_lineage *lineage, uint32_t pid);
void tl_lineage_remove(struct tl_lineage *lineage, uint32_t pid);

/* Each appends the living descendants whose parents are not: the program, and orphans. This one may be some
 * milliseconds out of date. */
void tl_lineage_recent_roots(struct tl_lineage *lineage, tl_task_ids *pids);
/* False if a process has just appeared that may yet turn out to be one. */
bool tl_lineage_roots(struct tl_lineage *lineage, tl_task_ids *pids);

/* Visits the program and each descendant once, parents first. A visit returns whether it has changed what a
 * child inherits; then it looks again, for those that were forked before the change. */
void tl_lineage_walk(struct tl_lineage *lineage, uint32_t program, bool (*visit)(void *context, uint32_t pid),
                     void *context);

#endif
