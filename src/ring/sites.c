#include "ring/sites.h"

#include "base/compiler.h"
#include "base/map.h"

#include <string.h>

enum { MOST_PROBES = 32 };

bool tl_shared_site_put(const struct tl_arena_view *view, uint32_t number, const struct tl_shared_site *site,
                        const char *name, const char *file) {
    struct tl_site_table *table = &view->arena->sites;
    uint32_t index = number - TL_FIRST_GUEST_SITE;
    if (index >= TL_GUEST_SITES || atomic_load(&table->places[index])) return false;
    size_t size = sizeof *site + site->name_size + site->file_size;
    uint64_t offset = atomic_fetch_add(&table->used, size);
    if (offset > sizeof table->bytes - size) return false;
    memcpy(table->bytes + offset, site, sizeof *site);
    memcpy(table->bytes + offset + sizeof *site, name, site->name_size);
    memcpy(table->bytes + offset + sizeof *site + site->name_size, file, site->file_size);
    /* Pairs with the load below. */
    atomic_store(&table->places[index], (uint32_t)offset + 1);
    return true;
}

static uint32_t add_new(const struct tl_arena_view *view, const struct tl_shared_site *site, const char *name,
                        const char *file) {
    uint64_t index = atomic_fetch_add(&view->arena->sites.count, 1);
    uint32_t number = TL_FIRST_GUEST_SITE + (uint32_t)index;
    return index < TL_GUEST_SITES && tl_shared_site_put(view, number, site, name, file) ? number : 0;
}

static uint64_t hash_of(const struct tl_shared_site *site, const char *name, const char *file) {
    uint32_t facts[] = {site->line, site->colour, site->parent, site->kind, site->status, site->name_size};
    uint64_t hash = tl_hash_bytes(tl_hash_bytes(0, facts, sizeof facts), name, site->name_size);
    return tl_hash_bytes(hash, file, site->file_size);
}

uint32_t tl_shared_site_add(const struct tl_arena_view *view, const struct tl_shared_site *site,
                            const char *name, const char *file) {
    struct tl_site_table *table = &view->arena->sites;
    uint64_t hash = hash_of(site, name, file);
    for (uint64_t i = 0; i < MOST_PROBES; i++) {
        _Atomic uint64_t *entry = &table->known[(hash + i) % TL_COUNT(table->known)];
        uint64_t seen = atomic_load(entry);
        if (seen && seen >> TL_SITE_BITS == hash >> TL_SITE_BITS) return seen % TL_MAX_SITES;
        if (seen) continue;
        uint32_t number = add_new(view, site, name, file);
        /* Whoever loses this race keeps a number of its own. */
        if (number)
            atomic_compare_exchange_strong(entry, &seen, hash >> TL_SITE_BITS << TL_SITE_BITS | number);
        return number;
    }
    return add_new(view, site, name, file);
}

void tl_shared_sites_reserve(const struct tl_arena_view *view, uint32_t number) {
    _Atomic uint64_t *count = &view->arena->sites.count;
    uint64_t index = number - TL_FIRST_GUEST_SITE;
    for (uint64_t seen = *count; seen <= index && !atomic_compare_exchange_weak(count, &seen, index + 1);) {
    }
}

bool tl_shared_site_read(const struct tl_arena_view *view, uint32_t number,
                         struct tl_shared_site_copy *copy) {
    const struct tl_site_table *table = &view->arena->sites;
    if (number - TL_FIRST_GUEST_SITE >= TL_GUEST_SITES) return false;
    size_t offset = (size_t)atomic_load(&table->places[number - TL_FIRST_GUEST_SITE]) - 1;
    struct tl_shared_site *site = &copy->site;
    if (offset > sizeof table->bytes - sizeof *site) return false;
    memcpy(site, table->bytes + offset, sizeof *site);
    offset += sizeof *site;
    if (site->name_size > TL_MAX_SITE_TEXT || site->file_size > TL_MAX_SITE_TEXT ||
        (size_t)site->name_size + site->file_size > sizeof table->bytes - offset)
        return false;
    memcpy(copy->name, table->bytes + offset, site->name_size);
    memcpy(copy->file, table->bytes + offset + site->name_size, site->file_size);
    copy->name[site->name_size] = copy->file[site->file_size] = '\0';
    return true;
}
