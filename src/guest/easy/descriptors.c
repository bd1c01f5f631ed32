#include "core/base/key.h"
#include "guest/listen/prof_dump.h"
#include "guest/zones/start.h"

#include <easy/details/library.h>
#include <string.h>

enum { MAX_DESCRIPTORS = 1 << 16 };

/* Descriptors are only ever added, under the library's lock, so finding one takes no lock. */
struct tl_listed_descriptor {
    tickline_easy_descriptor descriptor;
    const struct tl_listed_descriptor *next; /* in its bucket */
    uint8_t key[];
};

static tickline_easy_descriptor overflow = {
    .site = {.name = "(too many descriptors)", .file = "", .status = TICKLINE_ON},
    .number = UINT32_MAX,
    .id = UINT32_MAX};

/* The caller's text, or else all that the site says: a template or a header gives one place many statics, and
 * one line can hold several places. */
static struct tl_key key_of(const char *text, const tickline_site *site) {
    if (text) return (struct tl_key){{UINT64_MAX}, {tl_key_text(text)}};
    return (struct tl_key){
        {site->line, site->colour, site->kind, site->status},
        {tl_key_text(site->file ? site->file : ""), tl_key_text(site->name ? site->name : "")}};
}

static const tickline_easy_descriptor *find(const struct tl_library *library,
                                            const struct tl_key_probe *key) {
    const struct tl_listed_descriptor *listed = library->easy.buckets[key->hash % TL_DESCRIPTOR_BUCKETS];
    while (listed && !tl_key_matches(key, listed->key)) listed = listed->next;
    return listed ? &listed->descriptor : NULL;
}

/* A .prof file numbers only the sites that have no parent. */
static uint32_t id_of(struct tl_library *library, uint32_t number) {
    if (number < library->easy.sites_seen) library->easy.sites_seen = library->easy.parents_seen = 0;
    while (library->easy.sites_seen < TL_MIN(number, library->site_count))
        library->easy.parents_seen += !tl_site_at(library, library->easy.sites_seen++)->parent;
    return library->easy.parents_seen;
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

static const tickline_easy_descriptor *add(struct tl_library *library, const struct tl_key_probe *key,
                                           const tickline_easy_descriptor *made) {
    const tickline_easy_descriptor *found = find(library, key);
    if (found) return found;
    struct tl_listed_descriptor *listed =
        library->easy.descriptor_count < MAX_DESCRIPTORS
            ? tl_take_room(library, TL_ROUND_UP(sizeof *listed + tl_key_size(key), sizeof(void *)))
            : NULL;
    if (!listed) return &overflow;
    *listed = (struct tl_listed_descriptor){*made, library->easy.buckets[made->key % TL_DESCRIPTOR_BUCKETS]};
    tl_key_copy(key, listed->key);
    listed->descriptor.id = id_of(library, made->number);
    library->easy.buckets[made->key % TL_DESCRIPTOR_BUCKETS] = listed;
    library->easy.descriptor_count++;
    return &listed->descriptor;
}

const tickline_easy_descriptor *tickline_easy_describe(const char *text, const tickline_site *site) {
    struct tl_library *library = tl_library();
    if (!library) return &overflow;
    tl_prof_settings.is_drop_in = true;
    struct tl_key key = key_of(text, site);
    struct tl_key_probe probe;
    tl_key_prepare(&probe, &key);
    const tickline_easy_descriptor *descriptor = find(library, &probe);
    if (descriptor) return descriptor;
    if (library->easy.descriptor_count == MAX_DESCRIPTORS) return &overflow;

    tickline_easy_descriptor made = make(probe.hash, site);
    uint64_t signals = tl_library_lock(library);
    descriptor = add(library, &probe, &made);
    tl_library_unlock(library, signals);
    return descriptor;
}
