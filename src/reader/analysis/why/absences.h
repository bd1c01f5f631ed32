/* Gathers the evidence about a thread's time off the CPU. */
#ifndef TL_READER_ANALYSIS_WHY_ABSENCES_H
#define TL_READER_ANALYSIS_WHY_ABSENCES_H

#include "reader/analysis/why/gathering_state.h"

/* `wait` is the one that the switch lies in, or NULL. */
void tl_take_switch(struct tl_gathering *gathering, const struct tl_event *event,
                    const struct tl_event *wait);
/* After the last switch: settles what depends on how each wait ended at last. */
void tl_settle_blocks(struct tl_gathering *gathering);

#endif
