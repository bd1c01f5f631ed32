#include "code/arguments/value.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { EXTENDED_BITS = 80 };

static const struct tl_recipe missing = {.form = TL_FORM_MISSING};

static bool add_load(struct tl_operand *operand, uint64_t offset) {
    int64_t sum = (int64_t)(operand->addend + offset);
    if (operand->load_count == TL_COUNT(operand->offsets) || operand->shift || operand->bit_count != 64 ||
        sum != (int32_t)sum)
        return false;
    operand->offsets[operand->load_count++] = (int32_t)sum;
    operand->addend = 0;
    return true;
}

/* The 64 bits of a register that hold the source. */
static struct tl_operand register_operand(struct tl_byte source) {
    bool is_vector = source.register_ >= TL_FIRST_VECTOR;
    return (struct tl_operand){
        .origin = is_vector ? TL_FROM_VECTOR : TL_FROM_REGISTER,
        .index = (uint8_t)(is_vector ? 2 * (source.register_ - TL_FIRST_VECTOR) + source.at / TL_WORD
                                     : source.register_),
        .shift = (uint8_t)(source.at % TL_WORD * 8),
        .bit_count = 64};
}

/* False unless the source is in memory. */
static bool address_of_source(struct tl_byte source, struct tl_operand *address) {
    *address = (struct tl_operand){.origin = TL_FROM_STACK, .bit_count = 64, .addend = (uint64_t)source.at};
    if (!source.is_loaded) return source.kind == TL_BYTE_STACK;
    if (source.kind == TL_BYTE_REGISTER)
        *address = register_operand(source);
    else if (!add_load(address, 0))
        return false;
    address->addend = (uint64_t)source.offset;
    return true;
}

/* False unless all of it is in memory, in one piece. */
static bool address_of(struct tl_value value, struct tl_operand *address) {
    if (value.is_lost) return false;
    if (!value.place) {
        *address = value.address;
        address->addend += value.bit_offset / 8;
        return true;
    }
    struct tl_piece piece = tl_place_at(value.place, value.bit_offset / 8);
    return piece.size >= value.type.size && address_of_source(piece.source, address);
}

/* Returns how many of the bits the operand gives: as many as one load or register holds, or 0. */
static unsigned take_bits(struct tl_value value, uint64_t offset, unsigned count,
                          struct tl_operand *operand) {
    offset += value.bit_offset;
    struct tl_piece piece =
        value.place ? tl_place_at(value.place, offset / 8) : (struct tl_piece){.size = TL_WORD};
    struct tl_byte source = piece.source;
    if (value.is_lost || (value.place && !source.kind) || (source.is_low_bit && offset % 8)) return 0;
    *operand = value.address;
    if (!value.place || address_of_source(source, operand)) {
        if (!add_load(operand, value.place ? 0 : offset / 8)) return 0;
    } else if (source.kind == TL_BYTE_REGISTER) {
        *operand = register_operand(source);
    } else if (source.kind == TL_BYTE_CONSTANT) {
        *operand = (struct tl_operand){.origin = TL_FROM_ZERO};
    } else {
        return 0;
    }
    operand->shift += offset % 8;
    count = (unsigned)TL_MIN(TL_MIN(count, 64U - operand->shift),
                             8 * TL_MIN(piece.size, (uint64_t)TL_WORD) - offset % 8);
    operand->bit_count = (uint8_t)(source.is_low_bit ? 1 : count);
    if (source.kind == TL_BYTE_CONSTANT)
        operand->addend = (uint64_t)source.at >> offset % 8 << (64 - count) >> (64 - count);
    return count;
}

static bool take_word(struct tl_value value, uint64_t offset, struct tl_operand *operand) {
    return take_bits(value, 8 * offset, 64, operand) == 64;
}

static struct tl_recipe bits_recipe(struct tl_value value, uint64_t count, enum tl_form form, unsigned type) {
    struct tl_recipe recipe = {.form = (uint8_t)form, .type = (uint8_t)type};
    unsigned first = count && count <= 128 ? take_bits(value, 0, (unsigned)count, &recipe.first) : 0;
    recipe.second_at = (uint8_t)first;
    if (!first ||
        (first < count && take_bits(value, first, (unsigned)count - first, &recipe.second) != count - first))
        return missing;
    return recipe;
}

struct tl_value tl_value_part(struct tl_value value, const struct tl_type_part *part) {
    value.type = part->type;
    value.bit_offset += part->bit_offset;
    value.bit_count = part->bit_count;
    value.is_lost |= part->is_virtual;
    return value;
}

struct tl_value tl_value_load(struct tl_value value, int64_t offset) {
    struct tl_value loaded = {0};
    loaded.is_lost = !(value.type.kind == TL_TYPE_ARRAY ? address_of(value, &loaded.address)
                                                        : take_word(value, 0, &loaded.address));
    loaded.address.addend += (uint64_t)offset;
    return loaded;
}

static void go_within(struct tl_value *value) {
    struct tl_type target = tl_type_within(value->type);
    *value = tl_value_load(*value, 0);
    value->type = target;
}

static int follow_index(struct tl_value *value, uint64_t index, struct tl_error *error) {
    struct tl_type whole = value->type;
    bool is_pointer = whole.kind == TL_TYPE_POINTER;
    if (!is_pointer && whole.kind != TL_TYPE_ARRAY && whole.kind != TL_TYPE_VECTOR)
        return TL_FAIL(error, ENOENT, "only an array or a pointer takes an index");
    struct tl_type_part element = {.type = tl_type_within(whole)};
    uint64_t size = is_pointer || !whole.size ? INT32_MAX : whole.size;
    if (!element.type.size || index >= size / element.type.size)
        return TL_FAIL(error, ENOENT, "there is no element %llu", (unsigned long long)index);
    if (is_pointer) go_within(value);
    element.bit_offset = 8 * index * element.type.size;
    *value = tl_value_part(*value, &element);
    return 0;
}

static int follow_field(struct tl_value *value, const char *name, int length, struct tl_error *error) {
    struct tl_type_part field;
    if (value->type.kind == TL_TYPE_POINTER) go_within(value);
    if (value->type.kind == TL_TYPE_VOID)
        return TL_FAIL(error, ENOENT, "a void pointer has no field %.*s", length, name);
    if (value->type.kind == TL_TYPE_UNKNOWN)
        return TL_FAIL(error, ENOENT, "the function's file does not define the type with %.*s", length, name);
    if (!tl_find_field(value->type, (struct tl_bytes){name, (size_t)length}, &field))
        return TL_FAIL(error, ENOENT, "there is no field %.*s", length, name);
    *value = tl_value_part(*value, &field);
    return 0;
}

int tl_value_follow(struct tl_value *value, const char *path, struct tl_error *error) {
    int result = 0;
    while (*path && !result) {
        const char *word = path + (*path == '-' ? 2 : 1);
        size_t length = strcspn(word, ".-[");
        result = *path == '[' ? follow_index(value, strtoull(word, NULL, 10), error)
                              : follow_field(value, word, (int)length, error);
        path = word + length;
    }
    return result;
}

bool tl_value_find_scalar(struct tl_value *value, struct tl_type whole, uint64_t offset) {
    for (unsigned i = 0; i < TL_MAX_TYPE_NESTING && tl_type_has_parts(whole); i++) {
        struct tl_type_part part = {0};
        bool found = false;
        while (!found && whole.kind != TL_TYPE_UNION && offset < whole.size && tl_next_part(whole, &part))
            found = !part.is_virtual && !part.bit_count && offset - part.bit_offset / 8 < part.type.size &&
                    !tl_type_is_empty(part.type);
        if (!found) return false;
        whole = part.type;
        offset -= part.bit_offset / 8;
    }
    if (offset || whole.kind <= TL_TYPE_UNKNOWN || tl_type_has_parts(whole)) return false;
    value->type = whole;
    return true;
}

/* Goes from a pointer or a reference to a string class on to that. */
static bool reach_text(struct tl_value *value, struct tl_text_layout *layout) {
    if (value->type.kind == TL_TYPE_POINTER && tl_type_is_text(tl_type_within(value->type), layout))
        go_within(value);
    return tl_type_is_text(value->type, layout);
}

static bool holds_characters(struct tl_type type) {
    return (type.kind == TL_TYPE_ARRAY ||
            (type.kind == TL_TYPE_POINTER && dwarf_tag(&type.die) == DW_TAG_pointer_type)) &&
           tl_type_is_character(tl_type_within(type));
}

static bool is_text(struct tl_value value) {
    return holds_characters(value.type) || reach_text(&value, &(struct tl_text_layout){0});
}

static bool is_empty_record(struct tl_type type) {
    return type.kind != TL_TYPE_ARRAY && tl_type_is_empty(type);
}

bool tl_value_is_whole(struct tl_value value) {
    return !tl_type_has_parts(value.type) || is_text(value) || is_empty_record(value.type);
}

static struct tl_recipe text_recipe(struct tl_value value) {
    struct tl_recipe recipe = {
        .form = TL_FORM_C_STRING, .type = TL_VALUE_STRING, .second.addend = UINT64_MAX};
    struct tl_text_layout layout = {0};
    if (value.type.kind == TL_TYPE_ARRAY) {
        if (value.type.size) recipe.second.addend = value.type.size;
        return address_of(value, &recipe.first)
                   ? recipe
                   : bits_recipe(value, 8 * value.type.size, TL_FORM_CHARACTERS, TL_VALUE_STRING);
    }
    if (!reach_text(&value, &layout)) layout = (struct tl_text_layout){.is_terminated = true};
    if (!layout.is_terminated) recipe.form = TL_FORM_SLICE;
    return take_word(value, layout.address, &recipe.first) &&
                   (layout.is_terminated || take_word(value, layout.length, &recipe.second))
               ? recipe
               : missing;
}

/* -1 if captures have no type for it. */
static int type_of_scalar(struct tl_type type) {
    if (!type.size || type.size & (type.size - 1) || type.size > 2 * TL_WORD) return -1;
    bool is_wide = type.size > TL_WORD;
    int integer = is_wide ? TL_RAW_I128 : TL_VALUE_I8 + 2 * __builtin_ctzll(type.size);
    switch (type.kind) {
    case TL_TYPE_SIGNED: return integer;
    case TL_TYPE_UNSIGNED: return integer + 1;
    case TL_TYPE_BOOLEAN: return type.size == 1 ? TL_VALUE_BOOL : integer;
    case TL_TYPE_POINTER: return TL_VALUE_POINTER;
    case TL_TYPE_EXTENDED: return TL_RAW_EXTENDED;
    case TL_TYPE_REAL:
        return is_wide                      ? TL_RAW_QUAD
               : type.size == TL_WORD       ? TL_VALUE_DOUBLE
               : type.size == sizeof(float) ? TL_VALUE_FLOAT
                                            : -1;
    default: return -1;
    }
}

/* Reads the bits that the value's own type has, and no others. */
static struct tl_recipe number_recipe(struct tl_value value, unsigned type) {
    uint64_t count = value.bit_count ? value.bit_count : 8 * value.type.size;
    if (value.type.kind == TL_TYPE_BOOLEAN && value.type.size == 1) count = 1;
    if (value.type.kind == TL_TYPE_EXTENDED) count = EXTENDED_BITS;
    struct tl_recipe recipe = bits_recipe(value, count, TL_FORM_NUMBER, type);
    if (value.type.kind == TL_TYPE_SIGNED && type != TL_VALUE_POINTER) recipe.sign_bit = (uint8_t)count;
    return recipe;
}

struct tl_recipe tl_value_recipe(struct tl_value value) {
    if (is_text(value)) return text_recipe(value);
    if (is_empty_record(value.type))
        return (struct tl_recipe){
            .form = TL_FORM_CHARACTERS, .type = TL_VALUE_STRING, .first.addend = '{' | '}' << 8};
    int type = type_of_scalar(value.type);
    return type < 0 ? missing : number_recipe(value, (unsigned)type);
}

struct tl_recipe tl_value_recipe_as(struct tl_value value, unsigned type) {
    if (type == TL_VALUE_STRING) return text_recipe(value);
    struct tl_recipe recipe = {.form = TL_FORM_NUMBER, .type = (uint8_t)type};
    if (value.type.kind == TL_TYPE_ARRAY) return address_of(value, &recipe.first) ? recipe : missing;
    bool is_real = value.type.kind == TL_TYPE_REAL || value.type.kind == TL_TYPE_EXTENDED;
    /* A real that is read at another width would be nonsense. */
    if (is_real && (type == TL_VALUE_FLOAT || type == TL_VALUE_DOUBLE)) return tl_value_recipe(value);
    if (type_of_scalar(value.type) >= 0) return number_recipe(value, type);
    return bits_recipe(value, 8 * (type < TL_RAW_WORD ? tl_value_size(type) : TL_WORD), TL_FORM_NUMBER, type);
}
