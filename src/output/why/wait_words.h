/* Puts a link's wait into words, such as "waited for a lock in evict, which indexer (4126) held". Free each
 * text with tl_free. */
#ifndef TL_OUTPUT_WHY_WAIT_WORDS_H
#define TL_OUTPUT_WHY_WAIT_WORDS_H

#include "reader/analysis/why/link.h"

/* For a link whose cause is that it was blocked. */
char *tl_tell_wait(const struct tl_capture *capture, const struct tl_explanation *link);
/* For a wait that had not ended. `holder` may be 0. */
char *tl_tell_open_wait(const struct tl_capture *capture, const struct tl_explanation *link, uint32_t holder);

#endif
