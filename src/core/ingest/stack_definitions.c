#include "core/ingest/stack_definitions.h"

#include <string.h>

bool tl_ingester_take_definition(struct tl_ingester *ingester, const struct tl_ingested_thread *thread,
                                 struct tl_slot slot, const uint8_t *payload) {
    struct tl_stack_definition definition = {tl_slot_kind(slot), tl_slot_site(slot), thread->process->pid,
                                             .size = tl_slot_sp(slot)};
    memcpy(definition.words, payload, sizeof definition.words);
    bool is_taken = false;
    for (unsigned purpose = 0; purpose < TL_STACK_PURPOSES; purpose++) {
        struct tl_stack_definitions *definitions = ingester->options.listeners->definitions[purpose];
        if (!definitions || (definition.kind == TL_SLOT_STACK && definition.words[1] != purpose)) continue;
        definition.data =
            memcpy(tl_alloc(definition.size + 1, 1), payload + sizeof definition.words, definition.size);
        TL_PUSH(definitions, definition);
        is_taken = true;
    }
    return is_taken;
}
