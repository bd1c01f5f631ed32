#include "recorder/inject/image.h"

#include "code/symbols/elf_file.h"
#include "core/base/memory.h"
#include "recorder/inject/cpu.h"
#include "recorder/preload/guest_libraries.h"

#include <errno.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_IMAGE = 64 << 20, PACKED_RELOCATIONS = 36 };

static bool read_segment(struct tl_image *image, const struct tl_elf_file *file, const GElf_Phdr *segment) {
    uint64_t page = (uint64_t)getpagesize();
    uint64_t end = segment->p_vaddr + segment->p_filesz;
    if (segment->p_vaddr < image->size || segment->p_vaddr > LARGEST_IMAGE ||
        segment->p_filesz > LARGEST_IMAGE)
        return false;
    image->bytes = tl_realloc(image->bytes, end + 1, 1);
    memset(image->bytes + image->size, 0, end - image->size);
    image->size = end;
    image->memory_size = TL_ROUND_UP(segment->p_vaddr + segment->p_memsz, page);
    if (!(segment->p_flags & PF_W)) image->code_size = image->memory_size;
    if (segment->p_flags & PF_X) {
        image->file.address = segment->p_vaddr & -page;
        image->file.offset = segment->p_offset & -page;
        image->file.size = image->memory_size - image->file.address;
    }
    return tl_elf_read(file, segment->p_offset, image->bytes + segment->p_vaddr, segment->p_filesz);
}

static bool read_file(struct tl_image *image, const struct tl_elf_file *file) {
    GElf_Ehdr header;
    GElf_Phdr segment;
    if (!gelf_getehdr(file->elf, &header)) return false;
    image->entry = header.e_entry;
    image->file.device = file->status.st_dev;
    image->file.inode = file->status.st_ino;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_DYNAMIC) image->dynamic = segment.p_vaddr;
        if (segment.p_type == PT_TLS) image->tls_size = segment.p_memsz;
        if (segment.p_type == PT_LOAD && !read_segment(image, file, &segment)) return false;
    }
    return image->entry && image->dynamic;
}

int tl_image_read(struct tl_image *image, struct tl_error *error) {
    *image = (struct tl_image){0};
    char *path = NULL;
    int fd = -1;
    struct tl_elf_file file = {0};
    int result = tl_guest_library_find(TL_AGENT_FILE, "agent", &path, &fd, error);
    if (!result) result = tl_elf_open(&file, path, error);
    if (!result && !(realpath(path, image->file.path) && read_file(image, &file) &&
                     tl_image_relocate(image, &(struct tl_image_bindings){0})))
        result = TL_FAIL(error, ENOEXEC, "cannot load %s: it is damaged, or of another version", path);
    if (file.elf) tl_elf_close(&file);
    if (fd >= 0) close(fd);
    tl_free(path);
    return result;
}

static bool fetch(const struct tl_image *image, uint64_t offset, void *to, size_t size) {
    bool is_within = offset <= image->size && size <= image->size - offset;
    if (is_within) memcpy(to, image->bytes + offset, size);
    return is_within;
}

static uint64_t tag_value(const struct tl_image *image, int64_t tag) {
    Elf64_Dyn entry;
    for (uint64_t at = image->dynamic; fetch(image, at, &entry, sizeof entry) && entry.d_tag;
         at += sizeof entry)
        if (entry.d_tag == tag) return entry.d_un.d_val;
    return 0;
}

static bool is_named(const struct tl_image *image, const Elf64_Sym *symbol, const char *name) {
    char found[32];
    return fetch(image, tag_value(image, DT_STRTAB) + symbol->st_name, found, strlen(name) + 1) &&
           !memcmp(found, name, strlen(name) + 1);
}

/* The agent's imports are weak, and it needs the others only when it is preloaded. */
static uint64_t address_of(const struct tl_image *image, const Elf64_Sym *symbol,
                           const struct tl_image_bindings *bindings) {
    if (symbol->st_shndx != SHN_UNDEF) return bindings->base + symbol->st_value;
    return is_named(image, symbol, "__rseq_offset") ? bindings->rseq_offset : 0;
}

static bool relocate(struct tl_image *image, const Elf64_Rela *relocation,
                     const struct tl_image_bindings *bindings) {
    uint64_t kind = ELF64_R_TYPE(relocation->r_info);
    uint64_t value = 0;
    Elf64_Sym symbol;
    if (!kind) return true;
    if (!fetch(image, relocation->r_offset, &value, sizeof value) ||
        !fetch(image, tag_value(image, DT_SYMTAB) + ELF64_R_SYM(relocation->r_info) * sizeof symbol, &symbol,
               sizeof symbol))
        return false;
    if (kind == tl_cpu_relocations.relative)
        value = bindings->base;
    else if (kind == tl_cpu_relocations.thread_offset)
        value = (uint64_t)bindings->tls_offset + symbol.st_value;
    else if (kind == tl_cpu_relocations.data_slot || kind == tl_cpu_relocations.jump_slot)
        value = address_of(image, &symbol, bindings);
    else
        return false;
    value += (uint64_t)relocation->r_addend;
    memcpy(image->bytes + relocation->r_offset, &value, sizeof value);
    return true;
}

bool tl_image_relocate(struct tl_image *image, const struct tl_image_bindings *bindings) {
    static const int64_t tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    for (size_t i = 0; i < TL_COUNT(tables); i++) {
        uint64_t start = tag_value(image, tables[i][0]);
        uint64_t size = tag_value(image, tables[i][1]);
        Elf64_Rela relocation;
        for (uint64_t at = 0; at < size; at += sizeof relocation)
            if (!fetch(image, start + at, &relocation, sizeof relocation) ||
                !relocate(image, &relocation, bindings))
                return false;
    }
    return !tag_value(image, PACKED_RELOCATIONS);
}

void tl_image_release(struct tl_image *image) {
    tl_free(image->bytes);
}
