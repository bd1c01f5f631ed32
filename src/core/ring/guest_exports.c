#include "core/ring/guest_exports.h"

#include <link.h>

static void read_notes(struct tl_cursor notes, struct tl_found_exports *search) {
    for (const struct tl_guest_exports *exports;
         (exports = (const struct tl_guest_exports *)tl_next_exports(&notes));) {
        search->has_other_version |= exports->version != TL_ARENA_VERSION;
        if (exports->version != TL_ARENA_VERSION) continue;
        if (exports->recorder) {
            search->recorder = exports->recorder;
            search->port = exports->port;
        }
        if (!search->runtime_table) search->runtime_table = exports->runtime_table;
        if (exports->agent) search->agent = exports->agent;
        if (exports->library) search->library = exports->library;
    }
}

static int search_module(struct dl_phdr_info *module, size_t size, void *search) {
    (void)size;
    for (const Elf64_Phdr *header = module->dlpi_phdr; header < module->dlpi_phdr + module->dlpi_phnum;
         header++)
        if (header->p_type == PT_NOTE)
            read_notes(tl_cursor_over((const void *)(module->dlpi_addr + header->p_vaddr), header->p_memsz),
                       search);
    return 0;
}

struct tl_found_exports tl_find_exports(void) {
    struct tl_found_exports search = {0};
    dl_iterate_phdr(search_module, &search);
    return search;
}
