#ifndef TL_PAIRING_MANAGED_H
#define TL_PAIRING_MANAGED_H

#include "pairing/scribe.h"

/* Takes a record from TL_RECORD_OBJECT to TL_RECORD_MANAGED_THREAD. `event` has its place and time. */
void tl_scribe_take_managed(struct tl_scribe *scribe, struct tl_scribed_thread *thread, struct tl_event event,
                            uint32_t tag, const uint64_t words[2], const char *text);

#endif
