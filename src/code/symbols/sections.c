#include "code/symbols/sections.h"

#include "core/base/text.h"

#include <lzma.h>
#include <zstd.h>

enum {
    HARMLESS_SIZE = 64 << 20,
    ZSTD_COMPRESSED = 2,   /* ELFCOMPRESS_ZSTD, which <elf.h> has only from glibc 2.37 */
    MOST_EXPANSION = 1032, /* zlib's own limit, which keeps a damaged size from taking all memory */
};

Elf_Scn *tl_next_section(Elf *elf, Elf_Scn *section, const char **name) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names)) return NULL;
    while ((section = elf_nextscn(elf, section))) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        *name = header ? elf_strptr(elf, names, header->sh_name) : NULL;
        if (*name) break;
    }
    return section;
}

bool tl_is_section_name(const char *own, const char *name) {
    return !strcmp(own, name) || (tl_starts_with(own, ".zdebug") && !strcmp(own + 2, name + 1));
}

Elf_Scn *tl_find_section(Elf *elf, const char *name) {
    const char *own;
    Elf_Scn *section = NULL;
    while ((section = tl_next_section(elf, section, &own)))
        if (tl_is_section_name(own, name)) break;
    return section;
}

struct tl_cursor tl_section_bytes(Elf_Scn *section) {
    Elf_Data *data = elf_rawdata(section, NULL);
    return data && data->d_buf ? tl_cursor_over(data->d_buf, data->d_size) : tl_cursor_over(NULL, 0);
}

bool tl_section_is_zstd(Elf_Scn *section) {
    const Elf64_Chdr *header = elf64_getchdr(section);
    return header && header->ch_type == ZSTD_COMPRESSED;
}

/* libelf knows zstd only from 0.189, and only if it was built so. */
static bool read_zstd(Elf_Scn *section, struct tl_buffer *out) {
    uint64_t size = elf64_getchdr(section)->ch_size;
    struct tl_cursor packed = tl_section_bytes(section);
    if (!tl_take(&packed, sizeof(Elf64_Chdr)) ||
        (size > HARMLESS_SIZE && size / MOST_EXPANSION > packed.left) ||
        ZSTD_decompress(tl_buffer_reserve(out, size), size, packed.at, packed.left) != size)
        return false;
    out->size += size;
    return true;
}

bool tl_section_read(Elf *elf, Elf_Scn *section, struct tl_buffer *out) {
    if (tl_section_is_zstd(section)) return read_zstd(section, out);
    const Elf64_Shdr *header = elf64_getshdr(section);
    if (header->sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0) return false;
    size_t names;
    /* This fails if libdw has done it already. */
    if (!elf_getshdrstrndx(elf, &names) && tl_starts_with(elf_strptr(elf, names, header->sh_name), ".zdebug"))
        elf_compress_gnu(section, 0, 0);
    struct tl_cursor bytes = tl_section_bytes(section);
    tl_put(out, bytes.at, bytes.left);
    return true;
}

bool tl_section_read_xz(Elf_Scn *section, struct tl_buffer *out) {
    enum { USUAL_EXPANSION = 16, DECODER_MEMORY = 128 << 20 };
    struct tl_cursor packed = tl_section_bytes(section);
    if (!packed.left) return false;
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t times = USUAL_EXPANSION; result == LZMA_BUF_ERROR && times <= MOST_EXPANSION; times *= 4)
        result = lzma_stream_buffer_decode(&(uint64_t){DECODER_MEMORY}, 0, NULL, packed.at, &(size_t){0},
                                           packed.left, tl_buffer_reserve(out, times * packed.left),
                                           &out->size, times * packed.left);
    return result == LZMA_OK;
}

static void end_section(struct tl_elf_image *image) {
    if (!image->headers.size) {
        tl_put(&image->bytes, &(Elf64_Ehdr){0}, sizeof(Elf64_Ehdr));
        tl_put(&image->headers, &(Elf64_Shdr){0}, sizeof(Elf64_Shdr));
        tl_put_u8(&image->names, 0);
        return;
    }
    Elf64_Shdr *last = (Elf64_Shdr *)(image->headers.bytes + image->headers.size) - 1;
    last->sh_size = image->bytes.size - last->sh_offset;
    tl_put_padding(&image->bytes, sizeof(uint64_t), 0);
}

static void begin_section(struct tl_elf_image *image, const char *name, uint32_t type) {
    end_section(image);
    Elf64_Shdr header = {(uint32_t)image->names.size, type, .sh_offset = image->bytes.size,
                         .sh_addralign = 1};
    tl_put(&image->headers, &header, sizeof header);
    tl_put(&image->names, name, strlen(name) + 1);
}

struct tl_buffer *tl_elf_image_add(struct tl_elf_image *image, const char *name) {
    begin_section(image, name, SHT_PROGBITS);
    return &image->bytes;
}

struct tl_buffer tl_elf_image_finish(struct tl_elf_image *image, uint16_t machine) {
    begin_section(image, ".shstrtab", SHT_STRTAB);
    tl_put(&image->bytes, image->names.bytes, image->names.size);
    end_section(image);
    uint16_t count = (uint16_t)(image->headers.size / sizeof(Elf64_Shdr));
    *(Elf64_Ehdr *)image->bytes.bytes =
        (Elf64_Ehdr){{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     ET_DYN,
                     machine,
                     EV_CURRENT,
                     .e_shoff = image->bytes.size,
                     .e_ehsize = sizeof(Elf64_Ehdr),
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = count,
                     .e_shstrndx = count - 1};
    tl_put(&image->bytes, image->headers.bytes, image->headers.size);
    tl_buffer_release(&image->headers);
    tl_buffer_release(&image->names);
    return image->bytes;
}
