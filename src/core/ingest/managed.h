/* The records of a managed runtime: objects, collections, its heap's size and its IO. */
#ifndef TL_CORE_INGEST_MANAGED_H
#define TL_CORE_INGEST_MANAGED_H

#include "core/ingest/ingester.h"

/* Takes a record from TL_SLOT_OBJECT to TL_SLOT_MANAGED_THREAD. `event` has its place and time. */
void tl_ingester_take_managed(struct tl_ingester *ingester, struct tl_ingested_thread *thread,
                              struct tl_event event, uint32_t tag, const uint64_t words[2], const char *text);

#endif
