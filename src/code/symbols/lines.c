#include "code/symbols/lines.h"

#include "code/symbols/plt.h"
#include "code/symbols/source.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <elf.h>
#include <string.h>

enum { NEAR_FUNCTIONS = 4 };

/* An entry is named after what it finds in the GOT. */
static char *name_plt_entry(struct tl_module *module, uint64_t address) {
    uint64_t slot = tl_plt_slot_around(module, address);
    const struct tl_import *import = slot ? tl_module_import_at(module, slot) : NULL;
    const char *symbol = import ? import->symbol : NULL;
    const struct tl_function *resolver = import && !symbol ? tl_function_at(module, import->resolver) : NULL;
    if (resolver && resolver->symbol_count) symbol = resolver->symbols[0];
    char *target = symbol ? tl_symbol_name(symbol) : tl_strdup(module->name);
    char *name = tl_format("%s@plt", target);
    tl_free(target);
    return name;
}

/* Whether the code of `function` has a direct jump to `target`. Other bytes hardly ever spell just that. */
static bool jumps_to(const struct tl_module *module, const struct tl_function *function, uint64_t target) {
    size_t size;
    const uint8_t *code = tl_module_bytes(module, function->start, &size);
    size = TL_MIN(size, function->end - function->start);
    for (size_t at = 0; at + 4 <= size; at++) {
        uint32_t word;
        memcpy(&word, code + at, sizeof word);
        uint64_t distance = target - (function->start + at);
        if (module->machine == EM_AARCH64) {
            if (at % 4 == 0 && word == (0x14000000 | (distance >> 2 & 0x3ffffff))) return true;
        } else if (word == (uint32_t)(distance - 4) && at) {
            bool is_conditional = at > 1 && code[at - 2] == 0x0f && code[at - 1] >> 4 == 8;
            if (code[at - 1] == 0xe9 || is_conditional) return true;
        }
    }
    return false;
}

/* glibc's sem_wait, pthread_once and others jump to a slow path that lies just before them, and so leave the
 * stack. If that has no symbol it takes their name, since nothing else tells what a thread waits for. */
static const struct tl_function *owner_of_slow_path(struct tl_module *module,
                                                    const struct tl_function *path) {
    const struct tl_functions *all = tl_module_functions(module);
    size_t after = (size_t)(path - all->items) + 1;
    for (size_t i = after; i < TL_MIN(all->count, after + NEAR_FUNCTIONS); i++) {
        const struct tl_function *owner = &all->items[i];
        const char *name = owner->symbol_count ? owner->symbols[0] : "";
        name += strspn(name, "_");
        if ((tl_starts_with(name, "pthread_") || tl_starts_with(name, "sem_")) &&
            jumps_to(module, owner, path->start))
            return owner;
    }
    return path;
}

static char *name_function(struct tl_module *module, uint64_t address) {
    const struct tl_function *function = tl_function_at(module, address);
    if (function && !function->symbol_count && tl_module_is_runtime(module))
        function = owner_of_slow_path(module, function);
    if (function) return tl_function_name(module, function);
    const char *go_name = tl_go_function_at(module, address);
    if (go_name) return tl_strdup(go_name);
    if (tl_plt_section_at(module, address)) return name_plt_entry(module, address);
    return tl_format("[%s]", module->name);
}

/* NULL if it has no name. */
static char *name_inlined(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    if (!name || !tl_symbol_is_mangled(name))
        name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
    if (!name) return NULL;
    return tl_symbol_is_mangled(name) ? tl_symbol_name(name) : tl_strdup(name);
}

/* Clones and inlined copies of a function share this. NULL if unknown. */
static char *declaration_of(struct tl_module *module, Dwarf_Die *die) {
    int line;
    const char *file = tl_source_file(module, die, DW_AT_decl_file);
    return file && !dwarf_decl_line(die, &line) ? tl_format("%s:%d", tl_basename(file), line) : NULL;
}

static char *symbol_at(struct tl_module *module, uint64_t address) {
    Dwarf_Die die;
    char *declaration = tl_source_function(module, address, &die) ? declaration_of(module, &die) : NULL;
    if (declaration) return declaration;
    const struct tl_function *function = tl_function_at(module, address);
    return tl_symbol_signature(function && function->symbol_count ? function->symbols[0] : "");
}

/* Replaces `scope` with its child that holds `address`. */
static bool descend(Dwarf_Die *scope, uint64_t address) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&child, address) != 1)
            continue;
        *scope = child;
        return true;
    }
    return false;
}

static void place_call(struct tl_module *module, Dwarf_Die *call, struct tl_source_line *caller) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number)) return;
    caller->file = tl_source_file(module, call, DW_AT_call_file);
    caller->line = caller->file ? (uint32_t)number : 0;
}

static void place_instruction(struct tl_module *module, Dwarf_Die *unit, uint64_t address,
                              struct tl_source_line *place) {
    Dwarf_Lines *table;
    size_t count;
    if (dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrclines(unit, &table, &count)) {
        module->private_->has_damaged_dwarf = true;
        return;
    }
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (!file || dwarf_lineno(line, &number) || number <= 0) return;
    place->file = tl_source_path(module, unit, file);
    place->line = (uint32_t)number;
}

size_t tl_module_lines(struct tl_module *module, uint64_t address,
                       struct tl_source_line lines[TL_MAX_INLINING]) {
    lines[0] = (struct tl_source_line){.function = name_function(module, address),
                                       .symbol = symbol_at(module, address)};
    size_t count = 1;
    struct tl_unit *unit = tl_unit_at(module, address);
    if (!unit) return count;
    Dwarf_Die scope;
    for (bool found = tl_source_function(module, address, &scope); found && descend(&scope, address);) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        place_call(module, &scope, &lines[count - 1]);
        char *name = count < TL_MAX_INLINING ? name_inlined(&scope) : NULL;
        if (!name) return count;
        lines[count++] = (struct tl_source_line){.function = name, .symbol = declaration_of(module, &scope)};
    }
    place_instruction(module, &unit->die, address, &lines[count - 1]);
    return count;
}

const char *tl_module_naming_fault(const struct tl_module *module) {
    const struct tl_module_private *inner = module->private_;
    if (inner->file.descriptor >= 0 && !tl_elf_is_unchanged(&inner->file))
        return "was overwritten while it ran, so some of its functions or lines may have no names";
    if (elf64_getehdr(inner->file.elf)->e_shoff && !module->sections.count)
        return "is cut off or damaged: its sections cannot be read, so some of its functions have no names";
    if (inner->has_damaged_dwarf)
        return "has damaged DWARF, so some of its source lines and inlined functions are missing";
    if (inner->sources && inner->sources->lacks_split_unit)
        return "has split DWARF whose .dwo or .dwp file is missing, damaged or of another build, so its "
               "inlined "
               "functions are missing";
    if (inner->has_damaged_mini_debug)
        return "has damaged MiniDebugInfo, so some of its functions have no names";
    return NULL;
}
