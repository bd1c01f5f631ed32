#include "recorder/sources/heap/names.h"

#include "core/base/clock.h"

static void learn_module(struct tl_heap_names *names, const struct tl_heap_definition *module) {
    struct tl_mapping mapping = {.device = module->words[0], .inode = module->words[1], .path = module->data};
    if (mapping.inode && module->number)
        tl_map_set(&names->modules, module->number,
                   (uintptr_t)tl_mapped_file_find(&names->files, module->pid, tl_monotonic_ns(), &mapping));
    tl_free(module->data);
}

static struct tl_mapped_file *file_of(const struct tl_heap_names *names, uint64_t place) {
    return (struct tl_mapped_file *)(uintptr_t)tl_map_get(&names->modules, place >> TL_PLACE_ADDRESS_BITS);
}

static bool knows_modules(const struct tl_heap_names *names, const struct tl_heap_definition *stack) {
    const uint64_t *places = stack->data;
    for (size_t i = 0; i < stack->size / sizeof *places; i++)
        if (places[i] >> TL_PLACE_ADDRESS_BITS && !file_of(names, places[i])) return false;
    return true;
}

static void learn_stack(struct tl_heap_names *names, const struct tl_heap_definition *stack) {
    const uint64_t *places = stack->data;
    uint32_t id = 0;
    for (size_t i = stack->size / sizeof *places; i--;) {
        struct tl_mapped_file *file = file_of(names, places[i]);
        struct tl_code_location place = {.kind = TL_LOCATION_UNKNOWN};
        if (file) tl_mapped_file_load(file);
        if (file)
            place = (struct tl_code_location){TL_LOCATION_FILE, file,
                                              places[i] % (1ULL << TL_PLACE_ADDRESS_BITS)};
        id = tl_stack_writer_push(names->stack_writer, id, &place,
                                  !id && stack->words[0] ? TL_STACK_TRUNCATED : 0, 0);
    }
    if (stack->number >= names->stacks.count) TL_EXTEND(&names->stacks, stack->number + 1);
    if (stack->number) names->stacks.items[stack->number] = id;
    tl_free(stack->data);
}

void tl_heap_names_learn(struct tl_heap_names *names, struct tl_heap_queue *queue, bool is_final) {
    TL_EACH (definition, &queue->definitions) {
        if (definition->kind == TL_SLOT_HEAP_MODULE)
            learn_module(names, definition);
        else
            TL_PUSH(&names->waiting, *definition);
    }
    queue->definitions.count = 0;
    size_t kept = 0;
    TL_EACH (stack, &names->waiting) {
        if (is_final || knows_modules(names, stack))
            learn_stack(names, stack);
        else
            names->waiting.items[kept++] = *stack;
    }
    names->waiting.count = kept;
}

void tl_heap_names_release(struct tl_heap_names *names) {
    tl_stack_writer_free(names->stack_writer);
    tl_mapped_files_release(&names->files);
    tl_map_release(&names->modules);
    TL_RELEASE(&names->stacks);
    TL_RELEASE(&names->waiting);
}
