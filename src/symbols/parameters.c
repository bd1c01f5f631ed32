#include "symbols/parameters.h"

#include "base/text.h"
#include "format/tick/events.h"
#include "symbols/nearest.h"
#include "symbols/source.h"
#include "symbols/types.h"

#include <dwarf.h>
#include <elf.h>
#include <errno.h>
#include <string.h>

enum { FLOAT_REGISTERS = 8, MOST_IN_REGISTERS = 16, MAX_INDEX = 255 };

/* With DWARF's numbers for the registers. */
struct convention {
    unsigned integer_count, first_float;
    unsigned integers[8];
    bool result_takes_first; /* the address for a large one does */
};

static const struct convention x86_64 = {6, 17, {5, 4, 1, 2, 8, 9}, true};
static const struct convention aarch64 = {8, 64, {0, 1, 2, 3, 4, 5, 6, 7}, false};

bool tl_function_is_clone(const struct tl_function *function) {
    const char *symbol = function->symbol_count ? function->symbols[0] : "";
    return strstr(symbol, ".isra") || strstr(symbol, ".constprop") || strstr(symbol, ".part");
}

static const char *name_of(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
    return name ? name : "";
}

/* Starts with `first` set. */
static bool next_parameter(Dwarf_Die *function, Dwarf_Die *parameter, bool first) {
    int end = first ? dwarf_child(function, parameter) : dwarf_siblingof(parameter, parameter);
    while (!end && dwarf_tag(parameter) != DW_TAG_formal_parameter)
        end = dwarf_siblingof(parameter, parameter);
    return !end;
}

#define EACH_PARAMETER(parameter, function)                                                                  \
    for (bool more = next_parameter(function, parameter, true); more;                                        \
         more = next_parameter(function, parameter, false))

/* The one that lists every parameter, in the order of the source. */
static Dwarf_Die declaration_of(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    return dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin) ? origin
                                                                                               : *function;
}

static bool is_real(int type) {
    return type == TL_VALUE_FLOAT || type == TL_VALUE_DOUBLE;
}

static bool place_in_register(const struct convention *convention, const Dwarf_Op *location,
                              struct tl_recipe *recipe) {
    bool is_short = location->atom >= DW_OP_reg0 && location->atom <= DW_OP_reg31;
    if (!is_short && location->atom != DW_OP_regx) return false;
    unsigned number = is_short ? location->atom - (unsigned)DW_OP_reg0 : (unsigned)location->number;
    bool is_float = number - convention->first_float < FLOAT_REGISTERS;
    unsigned index = is_float ? number - convention->first_float : 0;
    while (!is_float && index < convention->integer_count && convention->integers[index] != number) index++;
    *recipe =
        (struct tl_recipe){.origin = is_float ? TL_FROM_FLOAT : TL_FROM_INTEGER, .index = (uint8_t)index};
    return is_float || index < convention->integer_count;
}

static bool is_slice(enum tl_string_kind kind) {
    return kind == TL_STRING_ADDRESS_FIRST || kind == TL_STRING_LENGTH_FIRST;
}

/* From the indexes of the two registers that hold it. */
static struct tl_recipe slice_recipe(enum tl_string_kind kind, unsigned first, unsigned second) {
    bool is_swapped = kind == TL_STRING_LENGTH_FIRST;
    return (struct tl_recipe){.origin = TL_FROM_INTEGER,
                              .type = TL_VALUE_STRING,
                              .index = (uint8_t)(is_swapped ? second : first),
                              .length_index = (uint8_t)((is_swapped ? first : second) + 1)};
}

static bool place_slice(const struct convention *convention, enum tl_string_kind kind,
                        const Dwarf_Op *location, size_t length, struct tl_recipe *recipe) {
    struct tl_recipe halves[2];
    if (length != 2 * TL_COUNT(halves)) return false;
    for (size_t i = 0; i < TL_COUNT(halves); i++)
        if (!place_in_register(convention, &location[2 * i], &halves[i]) ||
            halves[i].origin != TL_FROM_INTEGER || location[2 * i + 1].atom != DW_OP_piece)
            return false;
    *recipe = slice_recipe(kind, halves[0].index, halves[1].index);
    return true;
}

/* Optimised code says in which register a parameter is at the first instruction. */
static bool place_by_location(const struct convention *convention, Dwarf_Die *function, uint64_t entry,
                              const char *name, enum tl_string_kind kind, struct tl_recipe *recipe) {
    Dwarf_Die parameter;
    EACH_PARAMETER(&parameter, function) {
        Dwarf_Attribute attribute;
        Dwarf_Op *location = NULL;
        size_t length = 0;
        if (strcmp(name_of(&parameter), name) != 0 ||
            dwarf_getlocation_addr(dwarf_attr(&parameter, DW_AT_location, &attribute), entry, &location,
                                   &length, 1) != 1)
            continue;
        if (is_slice(kind)) return place_slice(convention, kind, location, length, recipe);
        if (length == 1) return !kind && place_in_register(convention, location, recipe);
    }
    return false;
}

static bool is_in_c(Dwarf_Die *die) {
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
           language == DW_LANG_C11;
}

/* LLVM drops the unused parameters of a local function and keeps its name. */
static bool has_own_convention(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    Dwarf_Word kind = 0;
    return !dwarf_formudata(dwarf_attr_integrate(function, DW_AT_calling_convention, &attribute), &kind) &&
           kind == DW_CC_nocall;
}

/* The calling convention, as far as plain values go. Whether a small structure travels in registers takes
 * more than its size to tell, and a large one that is returned may take the first. */
static bool place_by_convention(const struct convention *convention, Dwarf_Die *function, const char *name,
                                struct tl_recipe *recipe) {
    unsigned used[2] = {0}; /* integer and floating-point registers */
    unsigned on_stack = 0;
    Dwarf_Die type;
    Dwarf_Die parameter;
    if (convention->result_takes_first && tl_type_of(function, &type) && tl_scalar_type(&type) < 0 &&
        dwarf_tag(&type) != DW_TAG_base_type) {
        used[0] = dwarf_bytesize(&type) > MOST_IN_REGISTERS;
        if (!used[0] && !is_in_c(function)) return false;
    }
    EACH_PARAMETER(&parameter, function) {
        if (!tl_type_of(&parameter, &type)) return false;
        enum tl_string_kind kind = tl_string_kind_of(&type);
        if (is_slice(kind) && used[0] + 2 <= convention->integer_count) {
            *recipe = slice_recipe(kind, used[0], used[0] + 1);
            used[0] += 2;
            if (strcmp(name_of(&parameter), name) == 0) return true;
            continue;
        }
        int scalar = kind == TL_STRING_OBJECT ? TL_VALUE_POINTER : tl_scalar_type(&type);
        if (scalar < 0) return false;
        bool real = is_real(scalar);
        bool in_register = used[real] < (real ? FLOAT_REGISTERS : convention->integer_count);
        unsigned index = in_register ? used[real]++ : convention->integer_count + on_stack++;
        *recipe = (struct tl_recipe){.origin = in_register && real ? TL_FROM_FLOAT : TL_FROM_INTEGER,
                                     .index = (uint8_t)index};
        if (strcmp(name_of(&parameter), name) == 0) return index <= MAX_INDEX;
    }
    return false;
}

static int find_parameter(Dwarf_Die *declaration, const char *name, Dwarf_Die *type, struct tl_error *error) {
    struct tl_nearest nearest = {.wanted = name};
    Dwarf_Die parameter;
    bool found = false;
    EACH_PARAMETER(&parameter, declaration) {
        if (!found && strcmp(name_of(&parameter), name) == 0) found = tl_type_of(&parameter, type);
        tl_nearest_offer(&nearest, name_of(&parameter));
    }
    char *hint = tl_nearest_finish(&nearest);
    if (!found) tl_describe(error, "it has no parameter %s%s", name, hint);
    tl_free(hint);
    return found ? 0 : -ENOENT;
}

static int place(const struct convention *convention, Dwarf_Die *die, const struct tl_function *function,
                 const char *name, Dwarf_Die *type, struct tl_recipe *recipe, struct tl_error *error) {
    if (strcmp(name, "ret") == 0) {
        *recipe = (struct tl_recipe){.origin = TL_FROM_RESULT};
        if (!tl_type_of(die, type)) return TL_FAIL(error, ENOENT, "it returns nothing");
        return tl_string_kind_of(type)
                   ? TL_FAIL(error, EDOM, "a string that is returned by value cannot be read")
                   : 0;
    }
    Dwarf_Die declaration = declaration_of(die);
    int result = find_parameter(&declaration, name, type, error);
    if (result) return result;
    enum tl_string_kind kind = tl_string_kind_of(type);
    if (!kind && tl_scalar_type(type) < 0)
        return TL_FAIL(error, EDOM, "%s is no number, pointer or string", name);
    if (place_by_location(convention, die, function->start, name, kind, recipe)) return 0;
    if (!tl_function_is_clone(function) && !has_own_convention(die) &&
        place_by_convention(convention, &declaration, name, recipe))
        return 0;
    return TL_FAIL(error, ENOTSUP, "its debug information does not say where %s is on entry", name);
}

int tl_parameter_recipe(struct tl_module *module, const struct tl_function *function, const char *path,
                        bool wants_text, struct tl_recipe *recipe, struct tl_error *error) {
    Dwarf_Die die;
    Dwarf_Die type;
    if (!tl_source_function(module, function->start, &die))
        return TL_FAIL(error, ENOENT,
                       "it has no debug information; build with -g, or use arg0, arg1 and so on");
    size_t length = strcspn(path, ".-");
    char *name = tl_strndup(path, length);
    int result =
        place(module->machine == EM_AARCH64 ? &aarch64 : &x86_64, &die, function, name, &type, recipe, error);
    tl_free(name);
    if (result || (recipe->length_index && wants_text && !path[length])) return result;
    return tl_follow_fields(&type, path + length, wants_text, recipe, error);
}

bool tl_each_parameter(struct tl_module *module, const struct tl_function *function,
                       void (*visit)(void *context, const char *name), void *context) {
    Dwarf_Die die;
    Dwarf_Die parameter;
    if (!tl_source_function(module, function->start, &die)) return false;
    Dwarf_Die declaration = declaration_of(&die);
    EACH_PARAMETER(&parameter, &declaration)
    if (*name_of(&parameter)) visit(context, name_of(&parameter));
    return true;
}
