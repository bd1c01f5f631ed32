#include "code/symbols/elf_file.h"

#include "code/symbols/sections.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static int begin(struct tl_elf_file *file, const char *path, struct tl_error *error) {
    if (fstat(file->descriptor, &file->status) || !S_ISREG(file->status.st_mode))
        return TL_FAIL(error, ENOEXEC, "%s is not a regular file", path);
    unsigned char identity[EI_NIDENT];
    if (!tl_elf_read(file, 0, identity, sizeof identity) || memcmp(identity, ELFMAG, SELFMAG) != 0)
        return TL_FAIL(error, ENOEXEC, "%s is not an ELF file", path);
    if (identity[EI_CLASS] != ELFCLASS64 || identity[EI_DATA] != ELFDATA2LSB)
        return TL_FAIL(error, ENOEXEC, "%s is not a 64-bit little-endian ELF file", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    if (!elf64_getehdr(elf)) {
        elf_end(elf);
        return TL_FAIL(error, ENOEXEC, "%s is damaged: its ELF header cannot be read", path);
    }
    file->elf = elf;
    return 0;
}

int tl_elf_open(struct tl_elf_file *file, const char *path, struct tl_error *error) {
    return tl_elf_open_as(file, path, path, error);
}

int tl_elf_open_as(struct tl_elf_file *file, const char *location, const char *path, struct tl_error *error) {
    /* Without O_NONBLOCK, a FIFO would hang us. */
    *file = (struct tl_elf_file){.descriptor = open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->descriptor < 0) {
        int code = errno;
        return TL_FAIL(error, code, "cannot read %s: %s", path, strerror(code));
    }
    int result = begin(file, path, error);
    if (result) close(file->descriptor);
    char real[PATH_MAX];
    if (!result && realpath(path, real)) file->real_path = tl_strdup(real);
    return result;
}

bool tl_elf_open_memory(struct tl_elf_file *file, struct tl_buffer image) {
    *file = (struct tl_elf_file){elf_memory((char *)image.bytes, image.size), -1, .image = image.bytes};
    if (elf64_getehdr(file->elf) && image.bytes[EI_DATA] == ELFDATA2LSB) return true;
    tl_elf_close(file);
    return false;
}

void tl_elf_close_handles(struct tl_elf_file *file) {
    if (file->elf && file->descriptor >= 0) close(file->descriptor);
    elf_end(file->elf);
    file->elf = NULL;
}

void tl_elf_close(struct tl_elf_file *file) {
    tl_elf_close_handles(file);
    tl_free(file->image);
    tl_free(file->real_path);
    *file = (struct tl_elf_file){.descriptor = -1};
}

bool tl_elf_is_unchanged(const struct tl_elf_file *file) {
    struct stat now;
    if (file->image) return true;
    return !fstat(file->descriptor, &now) && now.st_size == file->status.st_size &&
           now.st_mtim.tv_sec == file->status.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == file->status.st_mtim.tv_nsec;
}

bool tl_elf_read(const struct tl_elf_file *file, uint64_t offset, void *out, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->descriptor, (char *)out + done, size - done, (off_t)(offset + done));
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

char *tl_elf_build_id(const struct tl_elf_file *file) {
    const void *found = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &found);
    if (size <= 0) return tl_strdup("");
    const uint8_t *bytes = found;
    char *text = tl_alloc((size_t)size + 1, 2);
    for (ssize_t i = 0; i < size; i++) snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

bool tl_elf_has_dwarf(const struct tl_elf_file *file) {
    return tl_find_section(file->elf, ".debug_info");
}

struct tl_symbol_table tl_symbol_table_over(struct tl_cursor entries, struct tl_cursor names) {
    while (names.left && names.at[names.left - 1]) names.left--;
    return (struct tl_symbol_table){entries.at, entries.left / sizeof(Elf64_Sym), (const char *)names.at,
                                    names.left};
}

struct tl_symbol_table tl_elf_symbols(const struct tl_elf_file *file) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type != SHT_SYMTAB) continue;
        struct tl_symbol_table table = tl_symbol_table_over(
            tl_section_bytes(section), tl_section_bytes(elf_getscn(file->elf, header->sh_link)));
        if (tl_elf_is_unchanged(file)) return table;
    }
    return (struct tl_symbol_table){0};
}

Elf64_Sym tl_symbol_at(const struct tl_symbol_table *table, size_t index, const char **name) {
    Elf64_Sym symbol = {0};
    if (index < table->count) memcpy(&symbol, table->entries + index * sizeof symbol, sizeof symbol);
    *name = symbol.st_name && symbol.st_name < table->names_size ? table->names + symbol.st_name : "";
    return symbol;
}

static bool has_checksum(const struct tl_elf_file *file, uint32_t expected) {
    uint8_t block[16384];
    uLong checksum = 0;
    for (uint64_t at = 0, size = (uint64_t)file->status.st_size; at < size; at += sizeof block) {
        size_t count = TL_MIN(size - at, sizeof block);
        if (!tl_elf_read(file, at, block, count)) return false;
        checksum = crc32(checksum, block, (uInt)count);
    }
    return checksum == expected;
}

bool tl_elf_open_same_build(struct tl_elf_file *debug, char *path, const char *build_id, uint32_t checksum) {
    bool opened = !tl_elf_open(debug, path, NULL);
    tl_free(path);
    if (!opened) return false;
    char *its_id = tl_elf_build_id(debug);
    bool same = *build_id ? !strcmp(its_id, build_id) : has_checksum(debug, checksum);
    tl_free(its_id);
    if (!same) tl_elf_close(debug);
    return same;
}

static bool open_linked(struct tl_elf_file *debug, const struct tl_elf_file *file, const char *build_id) {
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};
    GElf_Word checksum = 0;
    const char *link = dwelf_elf_gnu_debuglink(file->elf, &checksum);
    const char *real = file->real_path;
    if (!link || !tl_elf_is_unchanged(file) || !real) return false;
    int folder = (int)(tl_basename(real) - real);
    for (size_t i = 0; i < TL_COUNT(places); i++) {
        /* A debug file often has the name of its program, which is no debug file of itself. */
        if (i == 0 && !strcmp(link, real + folder)) continue;
        char *place = tl_format("%s%.*s%s%s", places[i].before, folder, real, places[i].after, link);
        if (tl_elf_open_same_build(debug, place, build_id, checksum)) return true;
    }
    return false;
}

bool tl_elf_open_debug(struct tl_elf_file *debug, const struct tl_elf_file *file, const char *build_id) {
    if (*build_id) {
        char *place = tl_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2);
        if (tl_elf_open_same_build(debug, place, build_id, 0)) return true;
    }
    return open_linked(debug, file, build_id);
}
