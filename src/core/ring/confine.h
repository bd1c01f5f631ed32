/* Prepares the writer for a seccomp filter that the program installs. A process under such a filter is
 * confined. Calls no library. */
#ifndef TL_CORE_RING_CONFINE_H
#define TL_CORE_RING_CONFINE_H

#include "core/ring/state.h"

/* Call it before the program installs a filter. From then on the process makes none of the `forbidden`
 * TL_CALLS_*, nor any of TL_CALLS_OTHER. What it can map beforehand, it does. */
void tl_ring_confine(uint32_t forbidden);
/* The same for strict mode, which allows not even the cycle counter. This thread's recording ends. */
void tl_ring_silence_thread(void);

#endif
