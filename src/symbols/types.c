#include "symbols/types.h"

#include "base/text.h"
#include "format/tick/events.h"

#include <dwarf.h>
#include <errno.h>
#include <string.h>

enum { MAX_NESTING = 16 };

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? 0 : number;
}

bool tl_type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           !dwarf_peel_type(type, type);
}

static bool is_pointer(Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

static bool holds_characters(Dwarf_Die *type) {
    Dwarf_Die element;
    const char *name = tl_type_of(type, &element) ? dwarf_diename(&element) : NULL;
    return name && strcmp(name, "char") == 0;
}

int tl_scalar_type(Dwarf_Die *type) {
    if (is_pointer(type))
        return dwarf_tag(type) == DW_TAG_pointer_type && holds_characters(type) ? TL_VALUE_STRING
                                                                                : TL_VALUE_POINTER;
    Dwarf_Word size = number_of(type, DW_AT_byte_size);
    bool is_number = dwarf_tag(type) == DW_TAG_base_type || dwarf_tag(type) == DW_TAG_enumeration_type;
    if (!is_number || !size || size > sizeof(uint64_t) || (size & (size - 1))) return -1;
    int integer = TL_VALUE_I8 + 2 * __builtin_ctzll(size);
    switch (number_of(type, DW_AT_encoding)) {
    case DW_ATE_boolean: return size == 1 ? TL_VALUE_BOOL : integer;
    case DW_ATE_float:
        return size == sizeof(float) ? TL_VALUE_FLOAT : size == sizeof(double) ? TL_VALUE_DOUBLE : -1;
    case DW_ATE_complex_float: return -1;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return integer + 1;
    default: return integer;
    }
}

/* Also within base classes and unnamed members. Adds its place to `bits`. */
static bool find_field(Dwarf_Die *record, const char *name, size_t length, unsigned nesting, Dwarf_Die *field,
                       uint64_t *bits) {
    Dwarf_Die member;
    for (int end = dwarf_child(record, &member); !end && nesting; end = dwarf_siblingof(&member, &member)) {
        if (dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance) continue;
        if (dwarf_hasattr(&member, DW_AT_declaration) || dwarf_hasattr(&member, DW_AT_virtuality)) continue;
        const char *own = dwarf_diename(&member);
        Dwarf_Die inner;
        if (own && strlen(own) == length && memcmp(own, name, length) == 0)
            *field = member;
        else if (own || !tl_type_of(&member, &inner) ||
                 !find_field(&inner, name, length, nesting - 1, field, bits))
            continue;
        *bits +=
            8 * number_of(&member, DW_AT_data_member_location) + number_of(&member, DW_AT_data_bit_offset);
        /* Before DWARF 5, bit fields count from the top of their word. */
        if (dwarf_hasattr(&member, DW_AT_bit_offset))
            *bits += 8 * number_of(&member, DW_AT_byte_size) - number_of(&member, DW_AT_bit_offset) -
                     number_of(&member, DW_AT_bit_size);
        return true;
    }
    return false;
}

enum tl_string_kind tl_string_kind_of(Dwarf_Die *type) {
    const char *name = dwarf_diename(type);
    if (!name || is_pointer(type)) return TL_NO_STRING;
    if (!strcmp(name, "&str")) return TL_STRING_ADDRESS_FIRST;
    Dwarf_Die field;
    uint64_t bits = 0;
    if (tl_starts_with(name, "basic_string_view<char,") &&
        find_field(type, "_M_len", strlen("_M_len"), 1, &field, &bits) && !bits)
        return TL_STRING_LENGTH_FIRST;
    bool is_object = tl_starts_with(name, "basic_string<char,") &&
                     find_field(type, "_M_dataplus", strlen("_M_dataplus"), 1, &field, &bits) && !bits;
    return is_object ? TL_STRING_OBJECT : TL_NO_STRING;
}

/* Where the value is: in memory, this far from what the recipe gives so far; or else that itself. */
struct place {
    bool is_in_memory;
    uint64_t bits, bit_count;
};

static int load(struct place *place, size_t size, struct tl_recipe *recipe, struct tl_error *error) {
    if (!place->is_in_memory) return 0;
    if (recipe->load_count == TL_MAX_LOADS || place->bits / 8 > INT32_MAX)
        return TL_FAIL(error, E2BIG, "it takes more than 8 loads");
    uint64_t unit = place->bit_count ? 8 * size : 8;
    if (place->bits % unit + place->bit_count > 8 * size)
        return TL_FAIL(error, ENOTSUP, "the bit field straddles two words");
    recipe->offsets[recipe->load_count++] = (int32_t)(place->bits / unit * unit / 8);
    recipe->bit_offset = (uint8_t)(place->bits % unit);
    recipe->bit_count = (uint8_t)place->bit_count;
    *place = (struct place){0};
    return 0;
}

static int follow_field(Dwarf_Die *type, const char **fields, struct place *place, struct tl_recipe *recipe,
                        struct tl_error *error) {
    const char *name = *fields + (**fields == '.' ? 1 : 2);
    int length = (int)strcspn(name, ".-");
    *fields = name + length;
    if (is_pointer(type)) {
        int result = load(place, sizeof(void *), recipe, error);
        if (result) return result;
        place->is_in_memory = true;
        if (!tl_type_of(type, type))
            return TL_FAIL(error, ENOENT, "a void pointer has no field %.*s", length, name);
    }
    if (!place->is_in_memory) return TL_FAIL(error, ENOTSUP, "fields can only be read through a pointer");
    Dwarf_Die field;
    if (dwarf_hasattr(type, DW_AT_declaration))
        return TL_FAIL(error, ENOENT, "the function's file does not define the type with %.*s", length, name);
    if (!find_field(type, name, (size_t)length, MAX_NESTING, &field, &place->bits) ||
        !tl_type_of(&field, type))
        return TL_FAIL(error, ENOENT, "there is no field %.*s", length, name);
    place->bit_count = number_of(&field, DW_AT_bit_size);
    return 0;
}

/* Goes from a pointer or reference to a std::string on to that. */
static int reach_string(Dwarf_Die *type, struct place *place, struct tl_recipe *recipe,
                        struct tl_error *error) {
    Dwarf_Die target;
    if (!is_pointer(type) || !tl_type_of(type, &target) || tl_string_kind_of(&target) != TL_STRING_OBJECT)
        return 0;
    int result = load(place, sizeof(void *), recipe, error);
    place->is_in_memory = true;
    *type = target;
    return result;
}

int tl_follow_fields(Dwarf_Die *type, const char *fields, bool wants_text, struct tl_recipe *recipe,
                     struct tl_error *error) {
    /* One that is passed by value arrives as an address. */
    struct place place = {.is_in_memory = tl_string_kind_of(type) == TL_STRING_OBJECT};
    while (*fields) {
        int result = follow_field(type, &fields, &place, recipe, error);
        if (result) return result;
    }
    if (place.is_in_memory && dwarf_tag(type) == DW_TAG_array_type && holds_characters(type)) {
        recipe->type = TL_VALUE_STRING;
        recipe->addend = (int32_t)(place.bits / 8);
        return 0;
    }
    int result = wants_text ? reach_string(type, &place, recipe, error) : 0;
    if (result) return result;
    int scalar = tl_string_kind_of(type) == TL_STRING_OBJECT ? TL_VALUE_STRING : tl_scalar_type(type);
    if (scalar < 0) return TL_FAIL(error, EDOM, "it is no number, pointer or string");
    recipe->type = (uint8_t)scalar;
    return load(&place, scalar == TL_VALUE_STRING ? sizeof(void *) : tl_value_size(recipe->type), recipe,
                error);
}
