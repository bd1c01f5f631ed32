/* This folder reads ELF and DWARF, and matches names against patterns. It starts no thread, and a module is
 * for one thread at a time.
 *
 * A module is one ELF executable or shared library, read from its file. Addresses are the file's own (its
 * p_vaddr space). Everything that it lends lives until it is closed. */
#ifndef TL_CODE_SYMBOLS_MODULE_H
#define TL_CODE_SYMBOLS_MODULE_H

#include "core/base/array.h"
#include "core/base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* The part of a PT_LOAD that the file holds. */
struct tl_segment {
    uint64_t address, size;
    const uint8_t *bytes;
    bool executable, writable;
    uint64_t file_offset;
};

struct tl_section {
    const char *name;
    uint64_t address, size;
    bool executable;
};

struct tl_module {
    const char *path;
    const char *name;     /* its soname, else its file name */
    const char *build_id; /* in hex; "" if none */
    uint16_t machine;     /* EM_* */
    uint64_t entry;       /* 0 if none */
    uint64_t dynamic;     /* the address of PT_DYNAMIC; 0 if none */
    bool is_static;       /* an executable with no interpreter, static PIE too */
    bool is_position_dependent;
    bool has_text_relocations;
    bool is_go;
    TL_ARRAY(struct tl_segment) segments; /* by address */
    TL_ARRAY(struct tl_section) sections; /* the loaded ones, by address; none if the headers are gone */
    struct tl_module_private *private_;
};

/* Cheap: symbols and tables are read when first asked for. Refuses all but 64-bit little-endian ELF. */
int tl_module_open(const char *path, struct tl_module **out, struct tl_error *error);
/* The same for a file that is known as `path`, but reached at `location`. */
int tl_module_open_as(const char *location, const char *path, struct tl_module **out, struct tl_error *error);
void tl_module_close(struct tl_module *module);
/* Reads the DWARF now, as the first question about sources or lines would. */
void tl_module_read_sources(struct tl_module *module);
/* Reads the symbols now and keeps no descriptor. There are no sources or lines afterwards, unless they were
 * read. */
void tl_module_close_files(struct tl_module *module);

/* The file's bytes at `address`, with how many follow in that segment; NULL and 0 if it holds none. */
const uint8_t *tl_module_bytes(const struct tl_module *module, uint64_t address, size_t *available);
/* The address at which the code at that offset in the file is loaded; 0 if it is not. */
uint64_t tl_module_address_of(const struct tl_module *module, uint64_t file_offset);
const struct tl_section *tl_module_section(const struct tl_module *module, const char *name);
/* The loader, the C library with its companions (libm, libpthread...), and the C++ runtimes. */
bool tl_module_is_runtime(const struct tl_module *module);
bool tl_is_runtime_name(const char *name);

/* Why the DWARF that was made for that code cannot be read; NULL if it can, or none was made. */
const char *tl_module_dwarf_fault(struct tl_module *module, uint64_t address);
/* Where a function is declared, from DWARF; false if unknown. */
bool tl_module_source(struct tl_module *module, uint64_t address, const char **file, uint32_t *line);

#endif
