/* The agent's records of reads, writes and syncs. */
#ifndef TL_CORE_INGEST_IO_H
#define TL_CORE_INGEST_IO_H

#include "core/ingest/ingester.h"

/* Takes a TL_SLOT_IO. `event` has its process, thread and time. False if the slot is invalid. */
bool tl_ingester_take_io(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                         struct tl_event event, uint32_t number, const uint64_t words[2], const char *link);
/* Events were lost, and the ends of the thread's open operations may be among them. */
void tl_ingester_forget_io(struct tl_ingested_thread *thread);
/* Call it before tl_ingester_end_thread. It writes the operations that never returned. */
void tl_ingester_end_io(struct tl_ingester *ingester, struct tl_ingested_thread *thread);

#endif
