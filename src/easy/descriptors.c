#include "base/map.h"
#include "guest/library.h"
#include "listen/prof_dump.h"

#include <easy/details/library.h>
#include <string.h>

enum { MAX_DESCRIPTORS = 1 << 16, BUCKETS = 2 * MAX_DESCRIPTORS };

/* Entries are only ever added, under the library's lock, so finding one takes none. */
static struct {
    _Atomic uint32_t count;
    uint32_t sites_seen, parents_seen;
    _Atomic uint32_t buckets[BUCKETS]; /* 1 more than a place in `all` */
    tickline_easy_descriptor all[MAX_DESCRIPTORS];
} table;

static tickline_easy_descriptor overflow = {
    .site = {.name = "(too many descriptors)", .file = "", .status = TICKLINE_ON},
    .number = UINT32_MAX,
    .id = UINT32_MAX};

static uint64_t hash_text(uint64_t seed, const char *text) {
    return tl_hash_bytes(seed, text, text ? strlen(text) : 0);
}

/* A template or a header gives one place many statics, and one line can hold several places. */
static uint64_t hash_site(const tickline_site *site) {
    const uint32_t numbers[] = {site->line, site->colour, site->kind, site->status};
    return hash_text(hash_text(tl_hash_bytes(0, numbers, sizeof numbers), site->file), site->name);
}

/* The key's bucket, or the empty one where it belongs. */
static const tickline_easy_descriptor *find(uint64_t key, size_t *bucket) {
    for (*bucket = key % BUCKETS;; *bucket = (*bucket + 1) % BUCKETS) {
        uint32_t place = table.buckets[*bucket];
        if (!place) return NULL;
        if (table.all[place - 1].key == key) return &table.all[place - 1];
    }
}

/* Files number only the sites that have no parent. */
static uint32_t id_of(uint32_t number) {
    if (number < table.sites_seen) table.sites_seen = table.parents_seen = 0;
    tickline_site_info site = {.size = sizeof site};
    for (; table.sites_seen < number && tickline_site_describe(table.sites_seen, &site); table.sites_seen++)
        table.parents_seen += site.parent < 0;
    return table.parents_seen;
}

/* A copy that does not depend on the caller's strings. */
static tickline_easy_descriptor make(uint64_t key, const tickline_site *site) {
    tickline_easy_descriptor made = {.site = *site, .key = key};
    made.number = (uint32_t)tickline_site_register(&made.site);
    tickline_site_info kept = {.size = sizeof kept, .name = "", .file = ""};
    tickline_site_describe(made.number, &kept);
    made.site.name = kept.name;
    made.site.file = kept.file;
    return made;
}

static const tickline_easy_descriptor *add(const tickline_easy_descriptor *made) {
    size_t bucket;
    const tickline_easy_descriptor *found = find(made->key, &bucket);
    if (found) return found;
    if (table.count == MAX_DESCRIPTORS) return &overflow;
    tickline_easy_descriptor *descriptor = &table.all[table.count++];
    *descriptor = *made;
    descriptor->id = id_of(made->number);
    table.buckets[bucket] = table.count;
    return descriptor;
}

const tickline_easy_descriptor *tickline_easy_describe(const char *text, const tickline_site *site) {
    uint64_t key = text ? hash_text(0, text) : hash_site(site);
    const tickline_easy_descriptor *descriptor = find(key, &(size_t){0});
    if (descriptor) return descriptor;
    struct tl_library *library = tl_library();
    if (!library || table.count == MAX_DESCRIPTORS) return &overflow;

    tl_prof_settings.is_drop_in = true;
    tickline_easy_descriptor made = make(key, site);
    uint64_t signals = tl_library_lock(library);
    descriptor = add(&made);
    tl_library_unlock(library, signals);
    return descriptor;
}
