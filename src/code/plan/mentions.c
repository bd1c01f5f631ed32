#include "code/plan/mentions.h"

#include "code/plan/instruction.h"
#include "code/symbols/linkage.h"

#include <string.h>

static void read_slots(struct tl_mentions *mentions) {
    mentions->has_slots = true;
    const struct tl_section *section = tl_module_section(mentions->module, ".rela.dyn");
    size_t size = 0;
    const uint8_t *bytes = section ? tl_module_bytes(mentions->module, section->address, &size) : NULL;
    for (size_t at = 0; bytes && at + sizeof(Elf64_Rela) <= TL_MIN(size, section->size);
         at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, bytes + at, sizeof relocation);
        if (!ELF64_R_SYM(relocation.r_info))
            tl_map_set(&mentions->slots, relocation.r_offset, (uint64_t)relocation.r_addend);
    }
}

static bool starts_wanted(const struct tl_mentions *mentions, uint64_t address) {
    const struct tl_function *function = tl_function_at(mentions->module, address);
    for (uint32_t i = 0; function && function->start == address && i < function->symbol_count; i++)
        if (mentions->is_wanted(function->symbols[i])) return true;
    return false;
}

static bool holds_wanted(struct tl_mentions *mentions, uint64_t slot) {
    const struct tl_import *import = tl_module_import_at(mentions->module, slot);
    if (import) return import->symbol && mentions->is_wanted(import->symbol);
    if (!mentions->has_slots) read_slots(mentions);
    /* Without a relocation, or with a packed one, the address is in the file. */
    uint64_t address = tl_map_get(&mentions->slots, slot);
    size_t size = 0;
    const uint8_t *bytes = tl_module_bytes(mentions->module, slot, &size);
    if (!address && size >= sizeof address) memcpy(&address, bytes, sizeof address);
    return starts_wanted(mentions, address);
}

static bool is_text(const struct tl_mentions *mentions, uint64_t address) {
    size_t size = 0;
    const uint8_t *bytes = tl_module_bytes(mentions->module, address, &size);
    return mentions->text && size >= strlen(mentions->text) &&
           memcmp(bytes, mentions->text, strlen(mentions->text)) == 0;
}

static bool mentions_here(struct tl_mentions *mentions, const struct tl_instruction *instruction) {
    if (instruction->has_reference && instruction->takes_address)
        return is_text(mentions, instruction->reference) || starts_wanted(mentions, instruction->reference);
    if (instruction->has_reference) return holds_wanted(mentions, instruction->reference);
    if (!instruction->is_direct) return false;
    uint64_t slot = tl_function_at(mentions->module, instruction->target)
                        ? 0
                        : tl_plt_slot(mentions->module, instruction->target);
    return slot ? holds_wanted(mentions, slot) : starts_wanted(mentions, instruction->target);
}

bool tl_function_mentions(struct tl_mentions *mentions, const struct tl_function *function) {
    struct tl_instruction instruction;
    for (uint64_t at = function->start; tl_decode(mentions->module, at, function->end, &instruction);
         at = tl_end_of(&instruction))
        if (!(instruction.is_direct && instruction.target == function->start) &&
            mentions_here(mentions, &instruction))
            return true;
    return false;
}

void tl_mentions_release(struct tl_mentions *mentions) {
    tl_map_release(&mentions->slots);
}
