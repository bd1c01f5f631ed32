/* The agent's larger tables, which it maps only for the recordings that need them. */
#ifndef TL_GUEST_AGENT_PROCESS_TABLES_H
#define TL_GUEST_AGENT_PROCESS_TABLES_H

#include "core/protocol/agent_memory.h"

#include <stddef.h>

extern __attribute__((visibility("hidden"))) struct tl_agent_memory tl_agent_memory;

/* The end of the agent's own image. */
const char *tl_agent_end(void);
/* Maps a zeroed table, or gives NULL. Call it before any probe runs, or under the lock of
 * guest/agent/process/module_table.h. */
void *tl_table_map(size_t size);
void tl_tables_each(void (*visit)(void *context, void *start, size_t size), void *context);
/* Call it once no thread can come back to the agent. */
void tl_tables_unmap(void);

#endif
