#include "recorder/sources/calls/shared_memory.h"

#include "core/base/clock.h"
#include "core/base/search.h"
#include "recorder/system/maps.h"

/* Reading the mappings takes at most one part in PATIENCE of the time. */
enum { PATIENCE = 50, FRESH_NS = 1000000000, OFFSET_BITS = 40, FILE_BITS = 23, MANY_FILES = 1 << 16 };

/* A process that is gone keeps the mappings that it was last seen with. */
static void read_mappings(struct tl_shared_mappings *mappings, uint32_t tid) {
    uint64_t start = tl_monotonic_ns();
    struct tl_maps maps = tl_maps_open(tid);
    bool is_first = true;
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping); is_first = false) {
        if (is_first) mappings->all.count = 0;
        if (maps.is_shared)
            TL_PUSH(&mappings->all,
                    (struct tl_shared_mapping){mapping.address, mapping.size, mapping.file_offset,
                                               mapping.device, mapping.inode});
    }
    mappings->read_ns = tl_monotonic_ns();
    mappings->next_read_ns = mappings->read_ns + (mappings->read_ns - start) * PATIENCE;
}

static const struct tl_shared_mapping *find(const struct tl_shared_mappings *mappings, uint64_t address) {
    const struct tl_shared_mapping *all = mappings->all.items;
    size_t after = TL_FIRST_WHERE(i, mappings->all.count, all[i].address > address);
    return after && address - all[after - 1].address < all[after - 1].size ? &all[after - 1] : NULL;
}

/* A server may map new shared memory for each request, so files that go unused are forgotten. */
static uint64_t number_of(struct tl_shared_places *places, struct tl_key file) {
    uint64_t number = tl_intern_get(&places->files, file);
    if (number) return number;
    number = tl_intern_get(&places->earlier_files, file);
    if (!number) number = places->last_file = places->last_file % ((1U << FILE_BITS) - 1) + 1;
    if (places->files.count >= MANY_FILES) {
        tl_intern_release(&places->earlier_files);
        places->earlier_files = places->files;
        places->files = (struct tl_intern){0};
    }
    tl_intern_set(&places->files, file, number);
    return number;
}

uint64_t tl_shared_place_of(struct tl_shared_places *places, struct tl_shared_mappings *mappings,
                            uint32_t tid, uint64_t address) {
    const struct tl_shared_mapping *mapping = find(mappings, address);
    if ((!mapping || places->now_ns > mappings->read_ns + FRESH_NS) &&
        places->now_ns >= mappings->next_read_ns) {
        read_mappings(mappings, tid);
        mapping = find(mappings, address);
    }
    if (!mapping) return 0;
    uint64_t offset = mapping->file_offset + (address - mapping->address);
    uint64_t file = number_of(
        places, (struct tl_key){.numbers = {mapping->device, mapping->inode, offset >> OFFSET_BITS}});
    return 1ULL << 63 | file << OFFSET_BITS | offset % (1ULL << OFFSET_BITS);
}

void tl_shared_places_release(struct tl_shared_places *places) {
    tl_intern_release(&places->files);
    tl_intern_release(&places->earlier_files);
}
