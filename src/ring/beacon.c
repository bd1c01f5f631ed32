#include "ring/beacon.h"

#include <link.h>

static void read_notes(struct tl_cursor notes, struct tl_beacons *search) {
    for (const struct tl_beacon *beacon; (beacon = (const struct tl_beacon *)tl_beacon_next(&notes));) {
        search->has_stranger |= beacon->version != TL_ARENA_VERSION;
        if (beacon->version != TL_ARENA_VERSION) continue;
        if (beacon->recorder) {
            search->recorder = beacon->recorder;
            search->port = beacon->port;
        }
        if (!search->board) search->board = beacon->board;
        if (beacon->agent) search->agent = beacon->agent;
        if (beacon->library) search->library = beacon->library;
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

struct tl_beacons tl_beacons_find(void) {
    struct tl_beacons search = {0};
    dl_iterate_phdr(search_module, &search);
    return search;
}
