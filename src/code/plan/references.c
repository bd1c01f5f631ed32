#include "code/plan/references.h"

#include "code/plan/instruction.h"
#include "code/symbols/linkage.h"

#include <string.h>

static void read_slots(struct tl_reference_search *search) {
    search->has_slots = true;
    const struct tl_section *section = tl_module_section(search->module, ".rela.dyn");
    size_t size = 0;
    const uint8_t *bytes = section ? tl_module_bytes(search->module, section->address, &size) : NULL;
    for (size_t at = 0; bytes && at + sizeof(Elf64_Rela) <= TL_MIN(size, section->size);
         at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, bytes + at, sizeof relocation);
        if (!ELF64_R_SYM(relocation.r_info))
            tl_map_set(&search->slots, relocation.r_offset, (uint64_t)relocation.r_addend);
    }
}

static bool starts_wanted(const struct tl_reference_search *search, uint64_t address) {
    const struct tl_function *function = tl_function_at(search->module, address);
    for (uint32_t i = 0; function && function->start == address && i < function->symbol_count; i++)
        if (search->is_wanted(function->symbols[i])) return true;
    return false;
}

static bool holds_wanted(struct tl_reference_search *search, uint64_t slot) {
    const struct tl_import *import = tl_module_import_at(search->module, slot);
    if (import) return import->symbol && search->is_wanted(import->symbol);
    if (!search->has_slots) read_slots(search);
    /* Without a relocation, or with a packed one, the address is in the file. */
    uint64_t address = tl_map_get(&search->slots, slot);
    size_t size = 0;
    const uint8_t *bytes = tl_module_bytes(search->module, slot, &size);
    if (!address && size >= sizeof address) memcpy(&address, bytes, sizeof address);
    return starts_wanted(search, address);
}

static bool is_text(const struct tl_reference_search *search, uint64_t address) {
    size_t size = 0;
    const uint8_t *bytes = tl_module_bytes(search->module, address, &size);
    return search->text && size >= strlen(search->text) &&
           memcmp(bytes, search->text, strlen(search->text)) == 0;
}

static bool refers_here(struct tl_reference_search *search, const struct tl_instruction *instruction) {
    if (instruction->has_reference && instruction->takes_address)
        return is_text(search, instruction->reference) || starts_wanted(search, instruction->reference);
    if (instruction->has_reference) return holds_wanted(search, instruction->reference);
    if (!instruction->is_direct) return false;
    uint64_t slot = tl_function_at(search->module, instruction->target)
                        ? 0
                        : tl_plt_slot(search->module, instruction->target);
    return slot ? holds_wanted(search, slot) : starts_wanted(search, instruction->target);
}

bool tl_function_refers_to(struct tl_reference_search *search, const struct tl_function *function) {
    struct tl_instruction instruction;
    for (uint64_t at = function->start; tl_decode(search->module, at, function->end, &instruction);
         at = tl_end_of(&instruction))
        if (!(instruction.is_direct && instruction.target == function->start) &&
            refers_here(search, &instruction))
            return true;
    return false;
}

void tl_reference_search_release(struct tl_reference_search *search) {
    tl_map_release(&search->slots);
}
