/* What a capture says about how it was made. Never the environment, which holds secrets. */
#ifndef TL_RECORDER_INGEST_METADATA_H
#define TL_RECORDER_INGEST_METADATA_H

#include "core/format/tick/writer.h"

/* The words as one would type them to a shell. Free it with tl_free. */
char *tl_shell_words(char *const *words);

void tl_write_command(struct tl_writer *writer, char *const *command);
/* Measures one read of the clock, which is nearly all that an event costs. Takes well under a millisecond. */
uint64_t tl_event_cost_ps(enum tl_clock clock);
void tl_write_event_cost(struct tl_writer *writer, enum tl_clock clock);

#endif
