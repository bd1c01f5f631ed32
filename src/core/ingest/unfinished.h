/* Says in the capture why calls are unfinished, once for each site and cause. */
#ifndef TL_CORE_INGEST_UNFINISHED_H
#define TL_CORE_INGEST_UNFINISHED_H

#include "core/ingest/ingester.h"

/* The thread's calls at `sp` are about to leave by a tail jump, for that enum tl_escape. */
void tl_explain_escape(struct tl_ingested_thread *thread, uint64_t sp, uint32_t cause);
/* Call these before the thread's open spans are given up, at its end or after a loss. */
void tl_explain_thread_end(struct tl_ingested_thread *thread);
void tl_explain_loss(struct tl_ingested_thread *thread);

#endif
