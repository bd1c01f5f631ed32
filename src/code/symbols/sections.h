/* The sections of an ELF file that are not loaded, and ELF images that are put together in memory for libdw.
 */
#ifndef TL_CODE_SYMBOLS_SECTIONS_H
#define TL_CODE_SYMBOLS_SECTIONS_H

#include "core/base/buffer.h"
#include "core/base/cursor.h"

#include <libelf.h>

/* Steps through the sections. Begin with NULL. */
Elf_Scn *tl_next_section(Elf *elf, Elf_Scn *section, const char **name);
/* Whether `own` is that name, or its old compressed form: ".zdebug_x" for ".debug_x". */
bool tl_is_section_name(const char *own, const char *name);
/* The first of that name, or NULL. */
Elf_Scn *tl_find_section(Elf *elf, const char *name);
/* As it lies in the file, or once libdw has begun, as libdw has decompressed it. Empty for NULL. */
struct tl_cursor tl_section_bytes(Elf_Scn *section);
bool tl_section_is_zstd(Elf_Scn *section);
/* Appends its contents, decompressed. False if it is damaged. */
bool tl_section_read(Elf *elf, Elf_Scn *section, struct tl_buffer *out);
/* The same for a section that holds an xz stream. `out` must be empty. */
bool tl_section_read_xz(Elf_Scn *section, struct tl_buffer *out);

/* All zeros is one with no sections. */
struct tl_elf_image {
    struct tl_buffer bytes, headers, names;
};

/* Begins a section, whose contents the caller then appends to the buffer that this returns. */
struct tl_buffer *tl_elf_image_add(struct tl_elf_image *image, const char *name);
/* Gives the bytes of the whole file, for the caller to release. */
struct tl_buffer tl_elf_image_finish(struct tl_elf_image *image, uint16_t machine);

#endif
