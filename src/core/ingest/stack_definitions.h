/* Hands the records of core/ring/stack_records.h to the recorder's threads that name those stacks. */
#ifndef TL_CORE_INGEST_STACK_DEFINITIONS_H
#define TL_CORE_INGEST_STACK_DEFINITIONS_H

#include "core/ingest/ingester.h"
#include "core/ring/stack_records.h"

/* Says which stack or module an agent means by a number. */
struct tl_stack_definition {
    uint32_t kind, number, pid;
    uint64_t words[2];
    void *data; /* followed by a NUL; whoever holds the definition owns it */
    size_t size;
};

struct tl_stack_definitions {
    struct tl_stack_definition *items;
    size_t count, capacity;
};

/* Does the work of tl_ingester_take for a TL_SLOT_STACK or a TL_SLOT_MODULE. */
bool tl_ingester_take_definition(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                                 struct tl_slot slot, const uint8_t *payload);

#endif
