#include "agent/tables.h"

#include "base/compiler.h"
#include "base/mapping.h"

static struct table {
    void *start;
    size_t size;
} tables[8];

static _Atomic size_t count;

void *tl_table_map(size_t size) {
    void *start = count < TL_COUNT(tables) ? tl_pages_map(size) : NULL;
    if (!start) return NULL;
    tables[count] = (struct table){start, size};
    count++;
    return start;
}

void tl_tables_each(void (*visit)(void *context, void *start, size_t size), void *context) {
    for (size_t i = 0; i < count; i++) visit(context, tables[i].start, tables[i].size);
}

void tl_tables_unmap(void) {
    for (; count; count--) tl_pages_unmap(tables[count - 1].start, tables[count - 1].size);
}
