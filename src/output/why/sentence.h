/* Puts a link of a chain, or a thread of a hang, into one plain sentence. Free each with tl_free. */
#ifndef TL_OUTPUT_WHY_SENTENCE_H
#define TL_OUTPUT_WHY_SENTENCE_H

#include "reader/analysis/why/hang.h"

/* `link` is `first`, or a later link of its chain. */
char *tl_tell_link(const struct tl_capture *capture, const struct tl_explanation *first,
                   const struct tl_explanation *link);
char *tl_tell_hung_thread(const struct tl_capture *capture, const struct tl_hung_thread *hung);
/* The verdict on a hang that has threads. */
const char *tl_tell_hang(const struct tl_hang *hang);

#endif
