#include "guest/runtimes/redirect.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct list {
    const struct tl_redirection *items;
    size_t count;
    bool has_changed;
};

struct module {
    uintptr_t base;
    const char *path;
    uintptr_t frozen_from, frozen_until; /* the pages that the loader has made read-only */
    ElfW(Xword) tags[DT_JMPREL + 1];
};

static struct module read_module(const struct dl_phdr_info *info) {
    struct module module = {.base = info->dlpi_addr, .path = info->dlpi_name};
    uintptr_t page_mask = -(uintptr_t)getpagesize();
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        uintptr_t start = module.base + header->p_vaddr;
        if (header->p_type == PT_GNU_RELRO) {
            module.frozen_from = start & page_mask;
            module.frozen_until = (start + header->p_memsz) & page_mask;
        }
        /* The loader relocates the addresses in a dynamic section only if it can write there. */
        if (header->p_type != PT_DYNAMIC || !(header->p_flags & PF_W)) continue;
        for (const ElfW(Dyn) *entry = (const void *)start; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag > 0 && entry->d_tag <= DT_JMPREL) module.tags[entry->d_tag] = entry->d_un.d_val;
    }
    return module;
}

/* Two versions of a runtime can share a process, each with its own callers. */
static bool uses_another_version(const struct module *module, const struct tl_redirection *redirection) {
    void *handle = *module->path ? dlopen(module->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle) return false;
    void *own = dlsym(handle, redirection->name);
    dlclose(handle);
    return own && own != *redirection->original;
}

static void fill_slot(const struct module *module, uintptr_t slot, void *function) {
    bool frozen = slot >= module->frozen_from && slot < module->frozen_until;
    size_t size = module->frozen_until - module->frozen_from;
    if (frozen && mprotect((void *)module->frozen_from, size, PROT_READ | PROT_WRITE)) return;
    *(void **)slot = function;
    if (frozen) mprotect((void *)module->frozen_from, size, PROT_READ);
}

static bool fills_slot(const ElfW(Rela) * relocation) {
    uint32_t type = ELF64_R_TYPE(relocation->r_info);
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT ||
           type == R_AARCH64_GLOB_DAT;
}

static void redirect_table(const struct module *module, int table_tag, int size_tag, struct list *list) {
    const ElfW(Rela) *relocations = (const void *)module->tags[table_tag];
    for (size_t i = 0; i < module->tags[size_tag] / sizeof *relocations; i++) {
        if (!fills_slot(&relocations[i])) continue;
        const ElfW(Sym) *symbol =
            (const ElfW(Sym) *)module->tags[DT_SYMTAB] + ELF64_R_SYM(relocations[i].r_info);
        if (symbol->st_shndx != SHN_UNDEF) continue;
        const char *name = (const char *)module->tags[DT_STRTAB] + symbol->st_name;
        uintptr_t slot = module->base + relocations[i].r_offset;
        for (const struct tl_redirection *item = list->items; item < list->items + list->count; item++) {
            if (!*item->original || strcmp(name, item->name) != 0 || *(void **)slot == item->replacement ||
                uses_another_version(module, item))
                continue;
            fill_slot(module, slot, item->replacement);
            list->has_changed = true;
        }
    }
}

static int redirect_module(struct dl_phdr_info *info, size_t size, void *list) {
    (void)size;
    struct module module = read_module(info);
    redirect_table(&module, DT_JMPREL, DT_PLTRELSZ, list);
    redirect_table(&module, DT_RELA, DT_RELASZ, list);
    return 0;
}

bool tl_redirect(const struct tl_redirection *redirections, size_t count) {
    for (const struct tl_redirection *item = redirections; item < redirections + count; item++) {
        /* The two differ if the executable has a function of that name, which is then the one in use. */
        void *shared = dlsym(RTLD_NEXT, item->name);
        *item->original = shared == dlsym(RTLD_DEFAULT, item->name) ? shared : NULL;
    }
    struct list list = {redirections, count, false};
    dl_iterate_phdr(redirect_module, &list);
    dlerror();
    return list.has_changed;
}
