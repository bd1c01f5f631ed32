#include "recorder/stacks/guest_stacks.h"

#include "core/base/clock.h"

/* A stack in terms that hold for every process, since each has its own numbers for modules. */
struct tl_kept_stack {
    uint32_t id; /* 0 until it is named */
    bool is_cut;
    size_t count;
    struct place {
        struct tl_mapped_file *file; /* or NULL */
        uint64_t address;
    } places[];
};

static void learn_module(struct tl_guest_stacks *stacks, const struct tl_stack_definition *module) {
    struct tl_mapping mapping = {.device = module->words[0], .inode = module->words[1], .path = module->data};
    if (mapping.inode && module->number) {
        if (module->number >= stacks->modules.count) TL_EXTEND(&stacks->modules, module->number + 1);
        stacks->modules.items[module->number] =
            tl_mapped_file_find(stacks->files, module->pid, tl_monotonic_ns(), &mapping);
    }
    tl_free(module->data);
}

static struct tl_mapped_file *file_of(const struct tl_guest_stacks *stacks, uint64_t place) {
    uint64_t number = place >> TL_PLACE_ADDRESS_BITS;
    return number < stacks->modules.count ? stacks->modules.items[number] : NULL;
}

static bool knows_modules(const struct tl_guest_stacks *stacks, const struct tl_stack_definition *stack) {
    const uint64_t *places = stack->data;
    for (size_t i = 0; i < stack->size / sizeof *places; i++)
        if (places[i] >> TL_PLACE_ADDRESS_BITS && !file_of(stacks, places[i])) return false;
    return true;
}

static struct tl_kept_stack *resolve(const struct tl_guest_stacks *stacks,
                                     const struct tl_stack_definition *definition) {
    const uint64_t *places = definition->data;
    size_t count = definition->size / sizeof *places;
    struct tl_kept_stack *stack = tl_alloc(1, sizeof *stack + count * sizeof *stack->places);
    *stack = (struct tl_kept_stack){.is_cut = definition->words[0], .count = count};
    for (size_t i = 0; i < count; i++)
        stack->places[i] =
            (struct place){file_of(stacks, places[i]), places[i] % (1ULL << TL_PLACE_ADDRESS_BITS)};
    return stack;
}

static uint32_t name(struct tl_guest_stacks *stacks, const struct tl_kept_stack *stack) {
    uint32_t id = 0;
    for (size_t i = stack->count; i--;) {
        struct place place = stack->places[i];
        struct tl_code_location location = {.kind = TL_LOCATION_UNKNOWN};
        if (place.file) tl_mapped_file_load(place.file);
        if (place.file) location = (struct tl_code_location){TL_LOCATION_FILE, place.file, place.address};
        id = tl_stack_writer_push(stacks->stack_writer, id, &location,
                                  !id && stack->is_cut ? TL_STACK_TRUNCATED : 0, 0);
    }
    return id;
}

static void learn_stack(struct tl_guest_stacks *stacks, const struct tl_stack_definition *definition) {
    struct tl_kept_stack *stack = resolve(stacks, definition);
    struct tl_key key = {{stack->is_cut},
                         {tl_key_bytes(stack->places, stack->count * sizeof *stack->places)}};
    uint32_t id = stacks->is_lazy ? (uint32_t)tl_intern(&stacks->kept_places, key) : name(stacks, stack);
    if (stacks->is_lazy && id > stacks->kept.count)
        TL_PUSH(&stacks->kept, stack);
    else
        tl_free(stack);
    if (definition->number >= stacks->ids.count) TL_EXTEND(&stacks->ids, definition->number + 1);
    if (definition->number) stacks->ids.items[definition->number] = id;
    tl_free(definition->data);
}

void tl_guest_stacks_learn(struct tl_guest_stacks *stacks, struct tl_stack_definitions *definitions,
                           bool is_final) {
    TL_EACH (definition, definitions) {
        if (definition->kind == TL_SLOT_MODULE)
            learn_module(stacks, definition);
        else
            TL_PUSH(&stacks->waiting, *definition);
    }
    definitions->count = 0;
    size_t kept = 0;
    TL_EACH (stack, &stacks->waiting) {
        if (is_final || knows_modules(stacks, stack))
            learn_stack(stacks, stack);
        else
            stacks->waiting.items[kept++] = *stack;
    }
    stacks->waiting.count = kept;
}

uint32_t tl_guest_stack_name(struct tl_guest_stacks *stacks, uint32_t number) {
    uint32_t place = tl_guest_stack_id(stacks, number);
    if (!place) return 0;
    struct tl_kept_stack *stack = stacks->kept.items[place - 1];
    if (!stack->id) stack->id = name(stacks, stack);
    return stack->id;
}

void tl_guest_stacks_release(struct tl_guest_stacks *stacks) {
    tl_stack_writer_free(stacks->stack_writer);
    TL_RELEASE(&stacks->modules);
    TL_RELEASE(&stacks->ids);
    TL_RELEASE(&stacks->waiting);
    TL_EACH (stack, &stacks->kept) tl_free(*stack);
    TL_RELEASE(&stacks->kept);
    tl_intern_release(&stacks->kept_places);
}
