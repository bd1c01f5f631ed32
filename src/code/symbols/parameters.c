#include "code/symbols/parameters.h"

#include "code/symbols/source.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ORIGINS = 8, MOST_PARAMETERS = 256 };

/* The DIE that all copies of a function or parameter stand for. */
static Dwarf_Die origin_of(Dwarf_Die *die) {
    Dwarf_Die origin = *die;
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_ORIGINS && dwarf_attr(&origin, DW_AT_abstract_origin, &attribute); i++)
        if (!dwarf_formref_die(&attribute, &origin)) return *die;
    return origin;
}

struct listed {
    Dwarf_Die die;
    const char *name; /* without the number that GCC gives the members of a pack */
    bool is_in_pack;
};

typedef TL_ARRAY(struct listed) listed_parameters;

/* Returns whether the function is variadic. */
static bool list(Dwarf_Die *parent, bool is_pack, listed_parameters *listed) {
    bool is_variadic = false;
    TL_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(child);
        is_variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag == DW_TAG_GNU_formal_parameter_pack && !is_pack) list(child, true, listed);
        if (tag != DW_TAG_formal_parameter || listed->count == MOST_PARAMETERS) continue;
        const char *name = tl_die_name(child);
        TL_PUSH(listed, (struct listed){*child, *name || !is_pack ? name : tl_die_name(parent), is_pack});
    }
    return is_variadic;
}

static char *name_parameter(const listed_parameters *listed, const struct listed *own, size_t position) {
    size_t length = strcspn(own->name, "#");
    if (!length) return tl_format("#%zu", position);
    size_t before = 0, namesakes = 0;
    TL_EACH (other, listed) {
        bool is_namesake = strcspn(other->name, "#") == length && !strncmp(other->name, own->name, length);
        namesakes += is_namesake;
        before += is_namesake && other < own;
    }
    /* Clang gives every member of a pack the pack's name. */
    return namesakes > 1 || own->is_in_pack ? tl_format("%.*s#%zu", (int)length, own->name, before)
                                            : tl_strdup(own->name);
}

static struct listed *find_copy(const listed_parameters *copies, const struct listed *declared) {
    TL_EACH (copy, copies)
        if (origin_of(&copy->die).addr == declared->die.addr) return copy;
    return NULL;
}

static void read_parameters(struct tl_signature *signature, Dwarf_Die *declaration) {
    listed_parameters declared = {0}, copies = {0};
    signature->is_variadic = list(declaration, false, &declared);
    list(&signature->die, false, &copies);
    /* In unoptimised code from LLVM, the declaration has only what is left where the function was inlined. */
    bool is_short = signature->is_from_llvm && copies.count > declared.count;
    const listed_parameters *all = is_short ? &copies : &declared;
    TL_EACH (own, all) {
        struct listed *copy = is_short ? own : find_copy(&copies, own);
        /* GCC declares one constructor or destructor for all variants, with parameters that only some have.
         */
        if (!copy && (!strcmp(own->name, "__in_chrg") || !strcmp(own->name, "__vtt_parm"))) continue;
        TL_PUSH(&signature->parameters,
                (struct tl_parameter){name_parameter(all, own, signature->parameters.count),
                                      tl_type_of(&own->die), copy ? copy->die : own->die,
                                      .has_die = copy != NULL});
    }
    TL_RELEASE(&declared);
    TL_RELEASE(&copies);
}

/* By the commas in the last parentheses of its demangled name; 0 if that cannot be told. */
static size_t count_mangled_parameters(const char *symbol) {
    char *text = tl_symbol_signature(symbol);
    const char *end = strrchr(text, ')'), *at = end;
    size_t count = 1;
    for (int depth = 0; at && at > text && (depth += !!strchr(")>}", *at) - !!strchr("(<{", *at)); at--)
        count += depth == 1 && *at == ',';
    if (!at || at == text || *at != '(' || at + 1 == end) count = 0;
    tl_free(text);
    return count;
}

/* Unoptimised code from Clang does not describe a parameter that is passed by address and never used. */
static bool lists_every_parameter(const struct tl_function *function, const struct tl_signature *signature) {
    size_t listed = signature->is_variadic;
    TL_EACH (parameter, &signature->parameters) listed += !tl_die_flag(&parameter->die, DW_AT_artificial);
    return !function->symbol_count || count_mangled_parameters(function->symbols[0]) <= listed;
}

static uint64_t find_prologue_end(Dwarf_Die *unit, const struct tl_function *function) {
    Dwarf_Lines *lines = NULL;
    size_t count = 0, first = 0;
    Dwarf_Addr address = 0;
    if (dwarf_getsrclines(unit, &lines, &count)) return 0;
    for (size_t past = count; first < past;) {
        size_t middle = (first + past) / 2;
        dwarf_lineaddr(dwarf_onesrcline(lines, middle), &address);
        if (address < function->start)
            first = middle + 1;
        else
            past = middle;
    }
    for (; first < count; first++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, first);
        bool is_end = false;
        if (dwarf_lineaddr(line, &address) || address >= function->end) break;
        if (!dwarf_lineprologueend(line, &is_end) && is_end) return address;
    }
    return 0;
}

static bool describes_types(Dwarf_Die *declaration) {
    Dwarf_Die unit;
    if (!dwarf_diecu(declaration, &unit, NULL, NULL)) return false;
    TL_EACH_CHILD (child, &unit)
        if (dwarf_tag(child) == DW_TAG_base_type || dwarf_hasattr(child, DW_AT_type)) return true;
    return false;
}

static void read_language(struct tl_signature *signature, Dwarf_Die *declaration, Dwarf_Die *code_unit) {
    enum { LANG_CPP17 = 0x2a, LANG_CPP20, LANG_C17, LANG_CPP23 = 0x3a, LANG_C23 = 0x3e };
    Dwarf_Die unit;
    if (!dwarf_diecu(declaration, &unit, NULL, NULL)) return;
    /* A unit that dwz has made of what others share has no language. */
    switch (dwarf_srclang(dwarf_hasattr(&unit, DW_AT_language) ? &unit : code_unit)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case LANG_C17:
    case LANG_C23:
        signature->is_old_style = !tl_die_flag(declaration, DW_AT_prototyped);
        __attribute__((fallthrough));
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case LANG_CPP17:
    case LANG_CPP20:
    case LANG_CPP23: signature->language = TL_LANGUAGE_C; break;
    case DW_LANG_Rust: signature->language = TL_LANGUAGE_RUST; break;
    default: break;
    }
}

/* Since version 15, which came with Rust 1.65, LLVM marks a function whose result it has removed, unless
 * that is a method. */
static bool marks_removed_results(const char *producer, struct tl_signature *signature) {
    Dwarf_Die origin = origin_of(&signature->die);
    if (dwarf_hasattr(&origin, DW_AT_specification) || signature->is_variadic) return false;
    const char *rust = strstr(producer, "rustc version 1."), *clang = strstr(producer, "clang version ");
    if (rust) return strtol(strchr(rust, '.') + 1, NULL, 10) >= 65;
    return clang && strtol(clang + strlen("clang version "), NULL, 10) >= 15;
}

/* GCC renames a function whose parameters it changes. LLVM keeps the name, and even where it keeps the
 * convention, it lets callers pass nothing for a parameter that is not used. */
static void judge_compiler(struct tl_module *module, const struct tl_function *function, Dwarf_Die *unit,
                           struct tl_signature *signature) {
    Dwarf_Die *die = &signature->die;
    Dwarf_Attribute attribute;
    Dwarf_Half version = 0;
    dwarf_cu_info(unit->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    if (!producer) producer = "";
    uint64_t convention = tl_die_number(die, DW_AT_calling_convention);
    bool is_changed =
        tl_function_is_clone(function) || tl_function_is_continuation(function) || convention == DW_CC_nocall;
    bool is_local = tl_function_is_local(module, function) || !tl_die_flag(die, DW_AT_external);
    /* Compilers describe a function's calls in the same pass. */
    signature->is_tracked =
        dwarf_hasattr(die, DW_AT_call_all_calls) || dwarf_hasattr(die, DW_AT_GNU_all_call_sites);
    bool is_unoptimised = signature->language == TL_LANGUAGE_C && version >= 4 && !signature->is_tracked;
    signature->is_from_llvm = !tl_starts_with(producer, "GNU ");
    bool is_at_risk = signature->is_from_llvm && !is_unoptimised;
    signature->has_own_convention = convention > DW_CC_nocall;
    signature->may_be_rewritten = is_changed || (is_at_risk && is_local);
    signature->may_lack_result =
        is_changed || (is_at_risk && is_local && !marks_removed_results(producer, signature));
    signature->keeps_convention = !is_changed && !is_at_risk && !signature->has_own_convention;
}

bool tl_signature_read(struct tl_module *module, const struct tl_function *function,
                       struct tl_signature *signature) {
    *signature = (struct tl_signature){0};
    Dwarf_Die unit;
    if (!tl_source_function(module, function->start, &signature->die) ||
        !dwarf_diecu(&signature->die, &unit, NULL, NULL))
        return false;
    Dwarf_Die declaration = origin_of(&signature->die);
    signature->result = tl_type_of(&declaration);
    read_language(signature, &declaration, &unit);
    judge_compiler(module, function, &unit, signature);
    read_parameters(signature, &declaration);
    signature->is_untyped =
        !signature->parameters.count && !signature->result.kind && !describes_types(&declaration);
    if (!signature->is_from_llvm) return true;
    signature->prologue_end = find_prologue_end(&tl_unit_at(module, function->start)->die, function);
    signature->is_incomplete =
        signature->language == TL_LANGUAGE_C && !lists_every_parameter(function, signature);
    return true;
}

/* A future is an enum, whose first variant holds the arguments. */
static struct tl_type unresumed_state(Dwarf_Die *future) {
    TL_EACH_CHILD (variants, future)
        TL_EACH_CHILD (variant, variants) {
            Dwarf_Die member;
            if (dwarf_tag(variant) != DW_TAG_variant || dwarf_child(variant, &member)) continue;
            struct tl_type state = tl_type_of(&member);
            if (state.kind == TL_TYPE_RECORD && !strcmp(tl_die_name(&state.die), "Unresumed")) return state;
        }
    return (struct tl_type){0};
}

/* Some versions of rustc leave the future out of the parameters. That of `{async_fn#0}` is declared beside
 * it, as
 * `{async_fn_env#0}`. */
static struct tl_type state_beside(Dwarf_Die *function) {
    Dwarf_Die origin = origin_of(function), *scopes = NULL;
    const char *name = tl_die_name(&origin), *number = strchr(name, '#');
    struct tl_type state = {0};
    if (number && dwarf_getscopes_die(&origin, &scopes) > 1) {
        char *wanted = tl_format("%.*s_env%s", (int)(number - name), name, number);
        TL_EACH_CHILD (sibling, &scopes[1])
            if (!strcmp(tl_die_name(sibling), wanted)) state = unresumed_state(sibling);
        tl_free(wanted);
    }
    free(scopes);
    return state;
}

void tl_signature_open_future(struct tl_signature *signature) {
    struct tl_type pinned = signature->parameters.count ? tl_type_unwrapped(signature->parameters.items->type)
                                                        : (struct tl_type){0};
    struct tl_type future = pinned.kind == TL_TYPE_POINTER ? tl_type_within(pinned) : (struct tl_type){0};
    struct tl_type state =
        future.kind == TL_TYPE_VARIANT ? unresumed_state(&future.die) : state_beside(&signature->die);
    tl_signature_release(signature);
    signature->is_incomplete = !state.kind;
    for (struct tl_type_part part = {0};
         signature->parameters.count < MOST_PARAMETERS && tl_next_part(state, &part);)
        TL_PUSH(&signature->parameters,
                (struct tl_parameter){tl_strdup(part.name ? part.name : "#"), part.type, part.die,
                                      .offset = part.bit_offset / 8});
}

void tl_signature_release(struct tl_signature *signature) {
    TL_EACH (parameter, &signature->parameters) tl_free(parameter->name);
    TL_RELEASE(&signature->parameters);
}
