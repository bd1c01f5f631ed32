/* Tasks: spans that may begin on one thread and end on another. */
#ifndef TL_CORE_INGEST_TASKS_H
#define TL_CORE_INGEST_TASKS_H

#include "core/ingest/ingester.h"

/* Takes a TL_SLOT_TASK_BEGIN, or if `ends` a TL_SLOT_TASK_END. `site` is the capture's id. */
void tl_ingester_take_task(struct tl_ingester *ingester, struct tl_ingested_thread *thread, uint32_t site,
                           uint64_t time, const uint64_t words[2], bool ends);
/* Writes the process's tasks that never ended, as unfinished at `time`. */
void tl_ingester_settle_tasks(struct tl_ingested_thread *thread, uint64_t time);

#endif
