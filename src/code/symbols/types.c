#include "code/symbols/types.h"

#include "core/base/compiler.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

/* Searches share one allowance of steps, since a type may hold another many times over at each level. */
enum { WORD = 8, MOST_STEPS = 1 << 16 };

uint64_t tl_die_number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &number) ? 0 : number;
}

bool tl_die_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    bool flag = false;
    return !dwarf_formflag(dwarf_attr_integrate(die, attribute, &found), &flag) && flag;
}

const char *tl_die_name(Dwarf_Die *die) {
    const char *name = dwarf_diename(die);
    return name ? name : "";
}

static bool is_for_x86(Dwarf_Die *die) {
    const Elf64_Ehdr *header = elf64_getehdr(dwarf_getelf(dwarf_cu_getdwarf(die->cu)));
    return header && header->e_machine == EM_X86_64;
}

static enum tl_type_kind kind_of_real(Dwarf_Die *die, uint64_t size) {
    const char *name = tl_die_name(die);
    return size > WORD && is_for_x86(die) && !strstr(name, "128") ? TL_TYPE_EXTENDED : TL_TYPE_REAL;
}

static enum tl_type_kind kind_of_base(Dwarf_Die *die, uint64_t size) {
    if (!size) return TL_TYPE_RECORD; /* Rust's () */
    if (strstr(tl_die_name(die), "_BitInt") || strstr(tl_die_name(die), "_ExtInt")) return TL_TYPE_OPAQUE;
    switch (tl_die_number(die, DW_AT_encoding)) {
    case DW_ATE_boolean: return TL_TYPE_BOOLEAN;
    case DW_ATE_float: return kind_of_real(die, size);
    case DW_ATE_complex_float: return TL_TYPE_COMPLEX;
    case DW_ATE_signed:
    case DW_ATE_signed_char: return TL_TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF: return TL_TYPE_UNSIGNED;
    default: return TL_TYPE_UNKNOWN;
    }
}

/* False for void. */
static bool peel_type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type)) return false;
    if (dwarf_peel_type(type, type)) return false;
    /* With -fdebug-types-section, the definition is in a unit of its own. */
    if (dwarf_attr(type, DW_AT_signature, &attribute)) dwarf_formref_die(&attribute, type);
    return true;
}

static enum tl_type_kind kind_of_enum(Dwarf_Die *die, uint64_t size) {
    Dwarf_Die beneath;
    if (peel_type_of(die, &beneath)) return kind_of_base(&beneath, size);
    if (dwarf_hasattr(die, DW_AT_encoding)) return kind_of_base(die, size);
    TL_EACH_CHILD (enumerator, die) {
        Dwarf_Attribute value;
        if (dwarf_attr(enumerator, DW_AT_const_value, &value) && dwarf_whatform(&value) == DW_FORM_sdata &&
            (int64_t)tl_die_number(enumerator, DW_AT_const_value) < 0)
            return TL_TYPE_SIGNED;
    }
    return TL_TYPE_UNSIGNED;
}

static enum tl_type_kind kind_of_record(Dwarf_Die *die) {
    if (dwarf_hasattr(die, DW_AT_declaration)) return TL_TYPE_UNKNOWN;
    if (dwarf_tag(die) == DW_TAG_union_type) return TL_TYPE_UNION;
    TL_EACH_CHILD (child, die)
        if (dwarf_tag(child) == DW_TAG_variant_part) return TL_TYPE_VARIANT;
    return TL_TYPE_RECORD;
}

/* How many elements the dimensions from `first` on have between them, and how many dimensions those are. */
static uint64_t count_elements(Dwarf_Die *array, unsigned first, unsigned *dimensions) {
    uint64_t count = 1;
    unsigned seen = 0;
    TL_EACH_CHILD (range, array) {
        if (dwarf_tag(range) != DW_TAG_subrange_type || seen++ < first) continue;
        Dwarf_Attribute attribute;
        Dwarf_Word last = 0;
        count *= dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &last)
                     ? tl_die_number(range, DW_AT_count)
                     : last + 1;
    }
    *dimensions = seen > first ? seen - first : 0;
    return count;
}

static struct tl_type type_of(Dwarf_Die *die, unsigned nesting) {
    struct tl_type type = {0};
    Dwarf_Die *own = &type.die;
    if (!peel_type_of(die, own)) return (struct tl_type){0};
    type.kind = TL_TYPE_UNKNOWN;
    type.size = tl_die_number(own, DW_AT_byte_size);
    Dwarf_Die target;
    switch (nesting ? dwarf_tag(own) : 0) {
    case DW_TAG_base_type: type.kind = kind_of_base(own, type.size); break;
    case DW_TAG_enumeration_type:
        if (!type.size) type.size = type_of(own, nesting - 1).size;
        if (type.size) type.kind = kind_of_enum(own, type.size);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type: type.kind = kind_of_record(own); break;
    case DW_TAG_unspecified_type:
        if (!strstr(tl_die_name(own), "nullptr")) break;
        __attribute__((fallthrough));
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type.kind = TL_TYPE_POINTER;
        type.size = WORD;
        break;
    case DW_TAG_ptr_to_member_type:
        type.kind = TL_TYPE_OPAQUE;
        type.size =
            peel_type_of(own, &target) && dwarf_tag(&target) == DW_TAG_subroutine_type ? 2 * WORD : WORD;
        break;
    case DW_TAG_array_type:
        type.kind = dwarf_hasattr(own, DW_AT_GNU_vector) ? TL_TYPE_VECTOR : TL_TYPE_ARRAY;
        type.size = type_of(own, nesting - 1).size * count_elements(own, 0, &(unsigned){0});
        break;
    default: break;
    }
    return type;
}

struct tl_type tl_type_of(Dwarf_Die *die) {
    return type_of(die, TL_MAX_TYPE_NESTING);
}

struct tl_type tl_type_within(struct tl_type type) {
    if (type.kind == TL_TYPE_COMPLEX)
        return (struct tl_type){type.die, kind_of_real(&type.die, type.size / 2), .size = type.size / 2};
    struct tl_type element = tl_type_of(&type.die);
    unsigned dimensions = 0;
    uint64_t count =
        type.kind == TL_TYPE_ARRAY ? count_elements(&type.die, type.dimension + 1, &dimensions) : 0;
    return dimensions ? (struct tl_type){type.die, type.kind, element.size * count, type.dimension + 1}
                      : element;
}

static uint64_t bit_offset_of(Dwarf_Die *member, uint64_t type_size) {
    Dwarf_Attribute attribute;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    uint64_t bits = tl_die_number(member, DW_AT_data_bit_offset);
    /* libdw gives a constant as this expression too, which is how DWARF 2 has it. */
    if (!dwarf_getlocation(dwarf_attr(member, DW_AT_data_member_location, &attribute), &operations, &count) &&
        count == 1 && operations->atom == DW_OP_plus_uconst)
        bits += 8 * operations->number;
    if (!dwarf_hasattr(member, DW_AT_bit_offset)) return bits;
    /* Before DWARF 5, bit fields count from the top of their word. */
    uint64_t word =
        dwarf_hasattr(member, DW_AT_byte_size) ? tl_die_number(member, DW_AT_byte_size) : type_size;
    return bits + 8 * word - tl_die_number(member, DW_AT_bit_offset) - tl_die_number(member, DW_AT_bit_size);
}

static bool next_member(struct tl_type type, struct tl_type_part *part) {
    Dwarf_Die *die = &part->die;
    for (int end = part->index++ ? dwarf_siblingof(die, die) : dwarf_child(&type.die, die); !end;
         end = dwarf_siblingof(die, die)) {
        part->is_base = dwarf_tag(die) == DW_TAG_inheritance;
        if ((!part->is_base && dwarf_tag(die) != DW_TAG_member) || dwarf_hasattr(die, DW_AT_declaration))
            continue;
        part->name = dwarf_diename(die);
        part->type = tl_type_of(die);
        part->bit_offset = bit_offset_of(die, part->type.size);
        part->bit_count = tl_die_number(die, DW_AT_bit_size);
        part->is_virtual = tl_die_number(die, DW_AT_virtuality) ||
                           (tl_die_flag(die, DW_AT_artificial) && tl_starts_with(tl_die_name(die), "_vptr"));
        return true;
    }
    return false;
}

bool tl_next_part(struct tl_type type, struct tl_type_part *part) {
    if (type.kind == TL_TYPE_RECORD || type.kind == TL_TYPE_UNION) return next_member(type, part);
    if (type.kind < TL_TYPE_ARRAY) return false;
    if (!part->index) part->type = tl_type_within(type);
    if (type.kind == TL_TYPE_COMPLEX) part->name = part->index ? "imag" : "real";
    part->bit_offset = 8 * part->type.size * part->index;
    return part->type.size && part->index++ < type.size / part->type.size;
}

struct search {
    struct tl_bytes name; /* empty for the first pointer, however deep */
    unsigned steps;
};

static bool is_sought(const struct search *search, const struct tl_type_part *part) {
    if (!search->name.size) return part->type.kind == TL_TYPE_POINTER;
    return part->name && strlen(part->name) == search->name.size &&
           !memcmp(part->name, search->name.data, search->name.size);
}

static bool find(struct search *search, struct tl_type type, unsigned nesting, struct tl_type_part *found) {
    if (!nesting || type.kind == TL_TYPE_ARRAY || type.kind == TL_TYPE_VECTOR) return false;
    for (*found = (struct tl_type_part){0}; tl_next_part(type, found);)
        if (is_sought(search, found)) return true;
    for (struct tl_type_part part = {0}; search->steps++ < MOST_STEPS && tl_next_part(type, &part);) {
        if ((part.name && search->name.size) || !find(search, part.type, nesting - 1, found)) continue;
        found->bit_offset += part.bit_offset;
        found->is_virtual |= part.is_virtual;
        return true;
    }
    return false;
}

bool tl_find_field(struct tl_type type, struct tl_bytes name, struct tl_type_part *field) {
    return find(&(struct search){.name = name}, type, TL_MAX_TYPE_NESTING, field);
}

struct tl_type tl_type_unwrapped(struct tl_type type) {
    for (unsigned i = 0; i < TL_MAX_TYPE_NESTING && type.kind == TL_TYPE_RECORD && type.size; i++) {
        struct tl_type_part part = {0};
        while (tl_next_part(type, &part) && !part.type.size) continue;
        if (part.type.size != type.size || part.bit_count) break;
        type = part.type;
    }
    return type;
}

static bool is_empty(struct tl_type type, unsigned nesting, unsigned *steps) {
    if (type.kind == TL_TYPE_ARRAY && !type.size) return true;
    if (!nesting || (type.kind != TL_TYPE_RECORD && type.kind != TL_TYPE_UNION)) return false;
    for (struct tl_type_part part = {0}; tl_next_part(type, &part);)
        if (++*steps > MOST_STEPS || part.is_virtual || !is_empty(part.type, nesting - 1, steps))
            return false;
    return true;
}

bool tl_type_is_empty(struct tl_type type) {
    return is_empty(type, TL_MAX_TYPE_NESTING, &(unsigned){0});
}

static uint64_t alignment_of(struct tl_type type, unsigned nesting, unsigned *steps) {
    if (type.kind == TL_TYPE_OPAQUE) return TL_MIN(type.size, (uint64_t)WORD);
    if (!tl_type_has_parts(type) || type.kind == TL_TYPE_VECTOR || !nesting) return TL_MAX(type.size, 1U);
    if (type.kind >= TL_TYPE_ARRAY) return alignment_of(tl_type_within(type), nesting - 1, steps);
    uint64_t most = TL_MAX(tl_die_number(&type.die, DW_AT_alignment), 1U);
    for (struct tl_type_part part = {0}; ++*steps < MOST_STEPS && tl_next_part(type, &part);) {
        uint64_t own = alignment_of(part.type, nesting - 1, steps);
        own = TL_MAX(own, tl_die_number(&part.die, DW_AT_alignment));
        /* DWARF does not say that a record is packed, but its offsets and size may. */
        if ((part.bit_count || part.bit_offset / 8 % own == 0) && type.size % own == 0)
            most = TL_MAX(most, own);
    }
    return most;
}

uint64_t tl_type_alignment(struct tl_type type) {
    return alignment_of(type, TL_MAX_TYPE_NESTING, &(unsigned){0});
}

/* How many parameters a constructor has after the object that it copies or moves; -1 for other functions. */
static int copies_with(Dwarf_Die *class, Dwarf_Die *method) {
    const char *name = tl_die_name(method), *own = tl_die_name(class);
    if (strlen(name) != strcspn(own, "<") || !tl_starts_with(own, name)) return -1;
    int after = -1;
    TL_EACH_CHILD (parameter, method) {
        if (dwarf_tag(parameter) != DW_TAG_formal_parameter || tl_die_flag(parameter, DW_AT_artificial))
            continue;
        if (++after) continue;
        struct tl_type type = tl_type_of(parameter);
        if (type.kind != TL_TYPE_POINTER || dwarf_tag(&type.die) == DW_TAG_pointer_type ||
            tl_type_within(type).die.addr != class->addr)
            return -1;
    }
    return after;
}

/* By the class's own functions. GCC does not give the verdict. */
static enum tl_copying copying_by_methods(Dwarf_Die *class) {
    bool has_deleted = false, has_trivial = false, is_doubtful = false;
    TL_EACH_CHILD (method, class) {
        if (dwarf_tag(method) != DW_TAG_subprogram || tl_die_flag(method, DW_AT_artificial)) continue;
        bool is_deleted = tl_die_flag(method, DW_AT_deleted);
        bool is_written = !is_deleted && tl_die_number(method, DW_AT_defaulted) != DW_DEFAULTED_in_class;
        int others = copies_with(class, method);
        if (is_written && (!others || *tl_die_name(method) == '~')) return TL_COPIED_BY_CODE;
        /* It is a copy constructor if the others have defaults, which DWARF leaves out. */
        is_doubtful |= others > 0;
        has_deleted |= !others && is_deleted;
        has_trivial |= !others && !is_deleted;
    }
    return has_deleted && !has_trivial ? TL_COPIED_BY_CODE
           : is_doubtful               ? TL_COPYING_UNKNOWN
                                       : TL_COPIED_AS_BYTES;
}

static enum tl_copying copying_of(struct tl_type type, unsigned nesting, unsigned *steps) {
    if (tl_type_is_text(type, &(struct tl_text_layout){0}) && type.kind == TL_TYPE_UNKNOWN)
        return TL_COPIED_BY_CODE;
    if (type.kind == TL_TYPE_UNKNOWN || !nesting || ++*steps > MOST_STEPS) return TL_COPYING_UNKNOWN;
    if (type.kind == TL_TYPE_ARRAY) return copying_of(tl_type_within(type), nesting - 1, steps);
    if (type.kind != TL_TYPE_RECORD && type.kind != TL_TYPE_UNION) return TL_COPIED_AS_BYTES;
    uint64_t verdict = tl_die_number(&type.die, DW_AT_calling_convention);
    if (verdict) return verdict == DW_CC_pass_by_reference ? TL_COPIED_BY_CODE : TL_COPIED_AS_BYTES;
    enum tl_copying copying = copying_by_methods(&type.die);
    for (struct tl_type_part part = {0}; copying != TL_COPIED_BY_CODE && tl_next_part(type, &part);) {
        enum tl_copying own = part.is_virtual ? TL_COPIED_BY_CODE : copying_of(part.type, nesting - 1, steps);
        if (own != TL_COPIED_AS_BYTES) copying = own;
    }
    return copying;
}

enum tl_copying tl_type_copying(struct tl_type type) {
    return copying_of(type, TL_MAX_TYPE_NESTING, &(unsigned){0});
}

static bool is_within(Dwarf_Die *die, const char *namespace) {
    Dwarf_Die *scopes = NULL;
    bool found = dwarf_getscopes_die(die, &scopes) > 1 && !strcmp(tl_die_name(&scopes[1]), namespace);
    free(scopes);
    return found;
}

static bool find_named(struct tl_type type, const char *name, struct tl_type_part *field) {
    return tl_find_field(type, (struct tl_bytes){name, strlen(name)}, field);
}

bool tl_type_is_text(struct tl_type type, struct tl_text_layout *layout) {
    /* The start of the type's name, the field that holds the address, and that of the length. */
    static const struct {
        const char *name, *address, *length;
    } texts[] = {
        {"basic_string<char,", "_M_dataplus", "_M_string_length"},
        {"basic_string<char,", "_M_dataplus", NULL}, /* before C++11 */
        {"basic_string_view<char,", "_M_str", "_M_len"},
        {"basic_string_view<char,", "__data_", "__size_"},
        {"basic_string_view<char,", "__data", "__size"},
        {"&str", "data_ptr", "length"},
        {"&mut str", "data_ptr", "length"},
        {"alloc::boxed::Box<str,", "data_ptr", "length"},
    };
    if (type.kind != TL_TYPE_RECORD && type.kind != TL_TYPE_UNKNOWN) return false;
    const char *name = tl_die_name(&type.die);
    /* Clang leaves the definition to libstdc++, whose layout is fixed. */
    *layout = (struct tl_text_layout){.length = WORD};
    if (type.kind == TL_TYPE_UNKNOWN)
        return tl_starts_with(name, texts[0].name) && is_within(&type.die, "__cxx11");
    struct tl_type_part address, length = {0}, vector;
    if (!strcmp(name, "String") && find_named(type, "vec", &vector) &&
        find_named(vector.type, "len", &length) && find_named(vector.type, "", &address)) {
        *layout = (struct tl_text_layout){address.bit_offset / 8, .length = length.bit_offset / 8};
        return type.size == vector.type.size;
    }
    for (size_t i = 0; i < TL_COUNT(texts); i++) {
        size_t stem = strlen(texts[i].name);
        if (!tl_starts_with(name, texts[i].name) || (name[stem] && name[stem - 1] != ',') ||
            !find_named(type, texts[i].address, &address) ||
            (texts[i].length && !find_named(type, texts[i].length, &length)))
            continue;
        *layout = (struct tl_text_layout){address.bit_offset / 8, length.bit_offset / 8, !texts[i].length};
        return true;
    }
    return false;
}

bool tl_is_wide_pointer(struct tl_type type) {
    return type.kind == TL_TYPE_RECORD && type.size == 2 * WORD && strspn(tl_die_name(&type.die), "&*");
}

bool tl_type_is_character(struct tl_type type) {
    return type.size == 1 && !tl_type_has_parts(type) &&
           (!strcmp(tl_die_name(&type.die), "char") || !strcmp(tl_die_name(&type.die), "char8_t"));
}
