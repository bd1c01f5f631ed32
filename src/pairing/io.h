/* The agent's records of reads, writes and syncs. */
#ifndef TL_PAIRING_IO_H
#define TL_PAIRING_IO_H

#include "pairing/scribe.h"

/* Takes a TL_RECORD_IO. `event` has its place and time. False if no guest wrote it. */
bool tl_scribe_take_io(struct tl_scribe *scribe, struct tl_scribed_thread *thread, struct tl_event event,
                       uint32_t number, const uint64_t words[2], const char *link);
/* Events were lost, and the ends of the thread's open operations may be among them. */
void tl_scribe_forget_io(struct tl_scribed_thread *thread);
/* Before tl_scribe_end_thread. Writes the operations that never returned. */
void tl_scribe_end_io(struct tl_scribe *scribe, struct tl_scribed_thread *thread);

#endif
