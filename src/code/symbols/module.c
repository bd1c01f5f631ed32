#include "code/symbols/private.h"
#include "code/symbols/sections.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int compare_segments(const void *a, const void *b) {
    return TL_COMPARE(((const struct tl_segment *)a)->address, ((const struct tl_segment *)b)->address);
}

static int compare_sections(const void *a, const void *b) {
    return TL_COMPARE(((const struct tl_section *)a)->address, ((const struct tl_section *)b)->address);
}

static bool is_loaded_from_file(const Elf64_Phdr *header) {
    return header->p_type == PT_LOAD && header->p_filesz;
}

/* Faulting in fresh pages one by one takes longer than copying a large file into them. */
static void ask_for_huge_pages(const uint8_t *memory, uint64_t size) {
    enum { HUGE_PAGE = 2 << 20 };
    uintptr_t start = TL_ROUND_UP((uintptr_t)memory, HUGE_PAGE),
              end = ((uintptr_t)memory + size) / HUGE_PAGE * HUGE_PAGE;
    if (start < end) madvise((void *)start, end - start, MADV_HUGEPAGE);
}

static int read_segments(struct tl_module *module, const Elf64_Phdr *headers, size_t count,
                         struct tl_error *error) {
    struct tl_module_private *inner = module->private_;
    uint64_t file_size = (uint64_t)inner->file.status.st_size, size = 0;
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        if (!is_loaded_from_file(header)) continue;
        if (header->p_offset > file_size || header->p_filesz > file_size - header->p_offset ||
            header->p_vaddr > INT64_MAX)
            return TL_FAIL(error, ENOEXEC, "%s is cut off or damaged: a segment lies outside it",
                           module->path);
        size = TL_MAX(size, header->p_offset + header->p_filesz);
    }
    if (!size) return TL_FAIL(error, ENOEXEC, "%s has nothing to load", module->path);
    inner->image = tl_realloc(NULL, size, 1);
    ask_for_huge_pages(inner->image, size);
    if (!tl_elf_read(&inner->file, 0, inner->image, size))
        return TL_FAIL(error, EIO, "cannot read all of %s", module->path);
    for (const Elf64_Phdr *header = headers; header < headers + count; header++)
        if (is_loaded_from_file(header))
            TL_PUSH(&module->segments,
                    (struct tl_segment){header->p_vaddr, header->p_filesz, inner->image + header->p_offset,
                                        header->p_flags & PF_X, header->p_flags & PF_W, header->p_offset});
    TL_SORT(&module->segments, compare_segments);
    TL_EACH (segment, &module->segments)
        if (segment != module->segments.items && segment[-1].address + segment[-1].size > segment->address)
            return TL_FAIL(error, ENOEXEC, "%s is damaged: its segments overlap", module->path);
    return 0;
}

static void read_sections(struct tl_module *module) {
    Elf *elf = module->private_->file.elf;
    const char *name;
    for (Elf_Scn *section = NULL; (section = tl_next_section(elf, section, &name));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!(header->sh_flags & SHF_ALLOC) || !header->sh_size) continue;
        /* .tbss takes no room: the next section has the same address. */
        if (header->sh_type == SHT_NOBITS && (header->sh_flags & SHF_TLS)) continue;
        if (header->sh_size <= UINT64_MAX - header->sh_addr)
            TL_PUSH(&module->sections, (struct tl_section){name, header->sh_addr, header->sh_size,
                                                           header->sh_flags & SHF_EXECINSTR});
    }
    TL_SORT(&module->sections, compare_sections);
}

static void find_eh_frame(struct tl_module *module, const Elf64_Phdr *header) {
    struct tl_eh_frame *frame = &module->private_->eh_frame;
    uint64_t address = header ? tl_eh_frame_read_header(frame, tl_module_region(module, header->p_vaddr)) : 0;
    const struct tl_section *section = tl_module_section(module, ".eh_frame");
    if (address) {
        frame->records = tl_module_region(module, address);
    } else if (section) {
        frame->records = tl_module_region(module, section->address);
        frame->records.size = TL_MIN(frame->records.size, section->size);
    }
}

static const Elf64_Phdr *find_header(const Elf64_Phdr *headers, size_t count, uint32_t type) {
    for (size_t i = 0; i < count; i++)
        if (headers[i].p_type == type) return &headers[i];
    return NULL;
}

static int read_module(struct tl_module *module, struct tl_error *error) {
    Elf *elf = module->private_->file.elf;
    const Elf64_Ehdr *header = elf64_getehdr(elf);
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return TL_FAIL(error, ENOEXEC, "%s is neither an executable nor a shared library", module->path);
    size_t count;
    const Elf64_Phdr *headers = elf64_getphdr(elf);
    if (!headers || elf_getphdrnum(elf, &count))
        return TL_FAIL(error, ENOEXEC, "%s is cut off or damaged: its program headers cannot be read",
                       module->path);
    int result = read_segments(module, headers, count, error);
    if (result) return result;
    read_sections(module);
    find_eh_frame(module, find_header(headers, count, PT_GNU_EH_FRAME));

    const Elf64_Phdr *dynamic = find_header(headers, count, PT_DYNAMIC);
    module->dynamic = dynamic ? dynamic->p_vaddr : 0;
    bool is_pie = dynamic && tl_module_read_dynamic(module);
    module->machine = header->e_machine;
    module->entry = header->e_entry;
    module->is_position_dependent = header->e_type == ET_EXEC;
    module->is_static = (module->is_position_dependent || is_pie) && !find_header(headers, count, PT_INTERP);
    module->is_go = tl_module_section(module, ".go.buildinfo") || tl_module_section(module, ".gopclntab") ||
                    tl_module_section(module, ".note.go.buildid");
    module->build_id = tl_elf_build_id(&module->private_->file);
    return 0;
}

int tl_module_open(const char *path, struct tl_module **out, struct tl_error *error) {
    return tl_module_open_as(path, path, out, error);
}

static void each_elf_file(struct tl_module_private *inner, void (*visit)(struct tl_elf_file *file)) {
    visit(&inner->file);
    visit(&inner->debug_file);
    visit(&inner->mini_debug_file);
}

static void close_handles(void *inner) {
    each_elf_file(inner, tl_elf_close_handles);
}

int tl_module_open_as(const char *location, const char *path, struct tl_module **out,
                      struct tl_error *error) {
    struct tl_module *module = TL_NEW(struct tl_module);
    module->private_ = TL_NEW(struct tl_module_private);
    tl_release_with(module->private_, close_handles);
    module->path = tl_strdup(path);
    module->name = tl_basename(module->path);
    int result = tl_elf_open_as(&module->private_->file, location, path, error);
    if (!result) result = read_module(module, error);
    if (result) tl_module_close(module);
    *out = result ? NULL : module;
    return result;
}

void tl_module_close(struct tl_module *module) {
    if (!module) return;
    struct tl_module_private *inner = module->private_;
    tl_sources_free(inner->sources);
    each_elf_file(inner, tl_elf_close);
    tl_buffer_release(&inner->debug_frame_records);
    tl_buffer_release(&inner->debug_frame_index);
    TL_EACH (string, &inner->strings) tl_free(*string);
    TL_RELEASE(&inner->strings);
    TL_RELEASE(&inner->aliases);
    TL_RELEASE(&inner->imports);
    tl_map_release(&inner->import_by_slot);
    tl_free((void *)inner->alias_names);
    tl_free(inner->functions.items);
    tl_free(inner->image);
    tl_free(inner);
    TL_RELEASE(&module->segments);
    TL_RELEASE(&module->sections);
    tl_free((void *)module->build_id);
    tl_free((void *)module->path);
    tl_free(module);
}

static void close_descriptor(struct tl_elf_file *file) {
    if (!file->elf || file->descriptor < 0) return;
    elf_cntl(file->elf, ELF_C_FDDONE);
    close(file->descriptor);
    file->descriptor = -1;
}

void tl_module_close_files(struct tl_module *module) {
    tl_module_symbols(module);
    tl_module_eh_frame(module);
    each_elf_file(module->private_, close_descriptor);
}

bool tl_is_runtime_name(const char *name) {
    static const char *const names[] = {
        "ld-linux*",     "ld-musl*",      "linux-vdso.so*", "libc.so*",       "libc.musl*",
        "libm.so*",      "libmvec.so*",   "libdl.so*",      "libpthread.so*", "librt.so*",
        "libutil.so*",   "libresolv.so*", "libanl.so*",     "libnss_*.so*",   "libgcc_s.so*",
        "libatomic.so*", "libstdc++.so*", "libc++.so*",     "libc++abi.so*",  "libunwind.so*",
    };
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (!fnmatch(names[i], name, 0)) return true;
    return false;
}

bool tl_module_is_runtime(const struct tl_module *module) {
    return tl_is_runtime_name(module->name);
}
