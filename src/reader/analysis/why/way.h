/* Guesses how a thread waited from the name of the function that it called, for a wait that was not watched.
 */
#ifndef TL_READER_ANALYSIS_WHY_WAY_H
#define TL_READER_ANALYSIS_WHY_WAY_H

#include "core/capture/capture.h"

enum tl_way {
    TL_WAY_UNKNOWN,
    TL_WAY_LOCK,
    TL_WAY_THREAD,
    TL_WAY_SLEEP,
    TL_WAY_DISK,
    TL_WAY_INPUT,
    TL_WAY_OUTPUT
};

enum tl_way tl_way_of_call(const char *function);
/* By the outermost of the system's functions at the top of the stack whose name tells. */
enum tl_way tl_way_of_stack(const struct tl_capture *capture, uint32_t stack);

#endif
