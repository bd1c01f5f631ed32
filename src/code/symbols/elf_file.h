/* An open ELF file. It is read and never mapped, so overwriting it cannot raise SIGBUS here. */
#ifndef TL_CODE_SYMBOLS_ELF_FILE_H
#define TL_CODE_SYMBOLS_ELF_FILE_H

#include "core/base/buffer.h"
#include "core/base/cursor.h"
#include "core/base/error.h"

#include <libelf.h>
#include <sys/stat.h>

struct tl_elf_file {
    Elf *elf; /* NULL unless open */
    int descriptor;
    struct stat status;
    char *real_path; /* with no links; NULL if it cannot be told */
    uint8_t *image;  /* for one that is only in memory */
};

/* Whole Elf64_Sym entries at any alignment, and their names, which end in a NUL. */
struct tl_symbol_table {
    const uint8_t *entries;
    size_t count;
    const char *names;
    size_t names_size;
};

int tl_elf_open(struct tl_elf_file *file, const char *path, struct tl_error *error);
/* Messages call it `path`. */
int tl_elf_open_as(struct tl_elf_file *file, const char *location, const char *path, struct tl_error *error);
/* Takes the buffer's bytes, even if they are no ELF file. */
bool tl_elf_open_memory(struct tl_elf_file *file, struct tl_buffer image);
void tl_elf_close(struct tl_elf_file *file);
/* Lets go of all but its blocks of memory; see tl_release_with. */
void tl_elf_close_handles(struct tl_elf_file *file);
/* False once it has been written to: what is read after that may belong to another program. */
bool tl_elf_is_unchanged(const struct tl_elf_file *file);
bool tl_elf_read(const struct tl_elf_file *file, uint64_t offset, void *out, size_t size);
/* In hex; "" if none. Free with tl_free. */
char *tl_elf_build_id(const struct tl_elf_file *file);
bool tl_elf_has_dwarf(const struct tl_elf_file *file);
/* Its .symtab; empty if it has none. */
struct tl_symbol_table tl_elf_symbols(const struct tl_elf_file *file);

/* Opens it if it has that build id or, with none, that CRC-32. Frees `path`. */
bool tl_elf_open_same_build(struct tl_elf_file *debug, char *path, const char *build_id, uint32_t checksum);
/* Opens the separate debug file of `file` by build id or .gnu_debuglink. One from another
 * build is passed over. */
bool tl_elf_open_debug(struct tl_elf_file *debug, const struct tl_elf_file *file, const char *build_id);

struct tl_symbol_table tl_symbol_table_over(struct tl_cursor entries, struct tl_cursor names);
/* Gives its name too. One that is out of range is all zeros, and named "". */
Elf64_Sym tl_symbol_at(const struct tl_symbol_table *table, size_t index, const char **name);

#endif
