/* Where the agent has memory that /proc cannot tell from the program's. This lies in the agent's data, where
 * the recorder finds it by its first two words. */
#ifndef TL_CORE_PROTOCOL_AGENT_MEMORY_H
#define TL_CORE_PROTOCOL_AGENT_MEMORY_H

#include <stdint.h>

#define TL_AGENT_MEMORY_MAGIC 0x736567617020746cULL

enum { TL_MAX_AGENT_TABLES = 8 };

struct tl_agent_memory {
    uint64_t magic;
    const struct tl_agent_memory *self;
    const char *data_end;
    /* The sizes of the recorder's answers. The agent holds one answer while it places hooks. */
    _Atomic uint64_t answer_bytes, released_bytes;
    _Atomic uint64_t table_count;
    struct tl_agent_table {
        void *start;
        uint64_t size;
    } tables[TL_MAX_AGENT_TABLES];
};

#endif
