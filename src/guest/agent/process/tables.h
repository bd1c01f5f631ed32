/* The agent's larger tables, which it maps only for the recordings that need them. */
#ifndef TL_GUEST_AGENT_PROCESS_TABLES_H
#define TL_GUEST_AGENT_PROCESS_TABLES_H

#include "core/protocol/agent_memory.h"

#include <stddef.h>

extern __attribute__((visibility("hidden"))) struct tl_agent_memory tl_agent_memory;

/* Of its own image. */
const char *tl_agent_end(void);
/* Zeroed, or NULL. Before any probe runs, or under the lock of guest/agent/process/module_table.h. */
void *tl_table_map(size_t size);
void tl_tables_each(void (*visit)(void *context, void *start, size_t size), void *context);
/* Once no thread can come back to the agent. */
void tl_tables_unmap(void);

#endif
