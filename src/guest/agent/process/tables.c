#include "guest/agent/process/tables.h"

#include "core/base/mapping.h"
#include "guest/agent/process/loader.h"

struct tl_agent_memory tl_agent_memory = {TL_AGENT_MEMORY_MAGIC, .self = &tl_agent_memory};

const char *tl_agent_end(void) {
    const char *start = (const char *)&tl_agent_header, *end = start;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(start + tl_agent_header.e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + tl_agent_header.e_phnum; segment++)
        if (segment->p_type == PT_LOAD) end = start + segment->p_vaddr + segment->p_memsz;
    return end;
}

void *tl_table_map(size_t size) {
    size_t count = tl_agent_memory.table_count;
    void *start = count < TL_MAX_AGENT_TABLES ? tl_pages_map(size) : NULL;
    if (!start) return NULL;
    tl_agent_memory.tables[count] = (struct tl_agent_table){start, size};
    tl_agent_memory.table_count = count + 1;
    return start;
}

void tl_tables_each(void (*visit)(void *context, void *start, size_t size), void *context) {
    for (size_t i = 0; i < tl_agent_memory.table_count; i++)
        visit(context, tl_agent_memory.tables[i].start, tl_agent_memory.tables[i].size);
}

void tl_tables_unmap(void) {
    while (tl_agent_memory.table_count) {
        const struct tl_agent_table *table = &tl_agent_memory.tables[--tl_agent_memory.table_count];
        tl_pages_unmap(table->start, table->size);
    }
}
