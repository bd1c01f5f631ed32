/* Tells the recorder to drop the process's open waits, and to take no more. Any thread. */
#ifndef TL_GUEST_AGENT_CALLS_END_OF_WAITS_H
#define TL_GUEST_AGENT_CALLS_END_OF_WAITS_H

#include "core/ring/call_records.h"
#include "core/ring/fixed_state.h"

static inline void tl_tell_end_of_waits(void) {
    tl_ring_send_record(&(struct tl_raw_event){TL_TAG((uint32_t)TL_SLOT_CALL_BEGIN, 0),
                                               .words = {0, tl_call_word(TL_CALL_END_WAITS, 0, 0, 0)}});
}

#endif
