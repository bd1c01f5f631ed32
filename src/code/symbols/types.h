/* What DWARF says of types. */
#ifndef TL_CODE_SYMBOLS_TYPES_H
#define TL_CODE_SYMBOLS_TYPES_H

#include "core/base/bytes.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Bounds every walk, since damaged DWARF may have a type hold itself. */
enum { TL_MAX_TYPE_NESTING = 24 };

enum tl_type_kind {
    TL_TYPE_VOID,
    TL_TYPE_UNKNOWN, /* also one that its unit only declares */
    TL_TYPE_SIGNED,
    TL_TYPE_UNSIGNED,
    TL_TYPE_BOOLEAN,
    TL_TYPE_POINTER,  /* or reference */
    TL_TYPE_OPAQUE,   /* travels as integers do, but is no number: a pointer to a member, a _BitInt */
    TL_TYPE_REAL,     /* in an IEEE format of its size */
    TL_TYPE_EXTENDED, /* x87's 80 bits */
    /* The rest have parts. */
    TL_TYPE_RECORD,
    TL_TYPE_UNION,
    TL_TYPE_VARIANT, /* Rust's enum with data; its parts are not listed */
    TL_TYPE_ARRAY,
    TL_TYPE_VECTOR,
    TL_TYPE_COMPLEX,
};

/* Without typedefs and qualifiers. An enum is the integer beneath it. */
struct tl_type {
    Dwarf_Die die;
    enum tl_type_kind kind;
    uint64_t size;      /* 0 for an array of unknown length */
    unsigned dimension; /* of an array: how many of the DIE's have been indexed */
};

/* A member, a base class, an element, or half of a complex number. */
struct tl_type_part {
    Dwarf_Die die;    /* of a member or base */
    const char *name; /* NULL for a base, an element and an anonymous member */
    struct tl_type type;
    uint64_t index;                 /* from 1 */
    uint64_t bit_offset, bit_count; /* the count is 0 unless it is a bit field */
    bool is_base;
    bool is_virtual; /* a virtual base, whose offset varies, or the pointer to the virtual table */
};

/* Of a constant attribute, also through the DIE's origin; 0 if it has none. */
uint64_t tl_die_number(Dwarf_Die *die, unsigned attribute);
bool tl_die_flag(Dwarf_Die *die, unsigned attribute);
/* "" if it has none. */
const char *tl_die_name(Dwarf_Die *die);

#define TL_EACH_CHILD(child, parent)                                                                         \
    for (Dwarf_Die child##_die, *(child) = dwarf_child(parent, &child##_die) ? NULL : &child##_die; child;   \
         (child) = dwarf_siblingof(child, child) ? NULL : (child))

/* Of a variable, a member or a function's result. */
struct tl_type tl_type_of(Dwarf_Die *die);
/* What a pointer leads to, or an array holds. */
struct tl_type tl_type_within(struct tl_type type);
static inline bool tl_type_has_parts(struct tl_type type) {
    return type.kind >= TL_TYPE_RECORD;
}
/* Start from a part that is all zeros. */
bool tl_next_part(struct tl_type type, struct tl_type_part *part);
/* As the language finds it: among the members, then within anonymous ones and bases. */
bool tl_find_field(struct tl_type type, struct tl_bytes name, struct tl_type_part *field);
/* The one member that fills a record, and so on within that; else the type itself. */
struct tl_type tl_type_unwrapped(struct tl_type type);
/* Whether a record holds no data at all. */
bool tl_type_is_empty(struct tl_type type);
uint64_t tl_type_alignment(struct tl_type type);

enum tl_copying { TL_COPIED_AS_BYTES, TL_COPIED_BY_CODE, TL_COPYING_UNKNOWN };

/* A C++ class that takes code to copy or destroy is passed by its address. */
enum tl_copying tl_type_copying(struct tl_type type);

/* Where a string class keeps its characters' address and their number, in bytes from its start. */
struct tl_text_layout {
    uint64_t address, length;
    bool is_terminated; /* then it has no length */
};

bool tl_type_is_text(struct tl_type type, struct tl_text_layout *layout);
/* Rust's reference or pointer with a length or a table of methods. */
bool tl_is_wide_pointer(struct tl_type type);
/* Plain `char` or `char8_t`, unlike a byte. */
bool tl_type_is_character(struct tl_type type);

#endif
