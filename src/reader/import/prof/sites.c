#include "reader/import/prof/conversion.h"

/* A reader keeps every site in memory, and a program may make a new name for each block. */
enum { MAX_MADE_BYTES = 48 << 20 };

static struct tl_site site_of(const struct tl_prof_conversion *conversion, uint32_t id) {
    static const enum tl_label_use uses[] = {
        [TL_PROF_EVENT] = TL_LABEL_INSTANT, [TL_PROF_VALUE] = TL_LABEL_VALUE};
    const struct tl_prof_descriptor *descriptor = &conversion->source.descriptors.items[id];
    return (struct tl_site){
        .id = id + 1,
        .kind = descriptor->type == TL_PROF_BLOCK ? TL_SITE_ZONE : TL_SITE_LABEL,
        .name = descriptor->name,
        .file = descriptor->file,
        .line = descriptor->line,
        .colour = descriptor->colour,
        .use = uses[descriptor->type],
        .status = descriptor->status + 1U,
    };
}

static uint32_t add_site(struct tl_prof_conversion *conversion, struct tl_site site) {
    site.id = ++conversion->last_site;
    tl_write_site(conversion->writer, &site);
    return site.id;
}

void tl_prof_write_sites(struct tl_prof_conversion *conversion) {
    conversion->last_site = (uint32_t)conversion->source.descriptors.count;
    for (uint32_t id = 0; id < conversion->last_site; id++) {
        struct tl_site site = site_of(conversion, id);
        if (site.name) tl_write_site(conversion->writer, &site);
    }
    conversion->frame_site =
        add_site(conversion, (struct tl_site){.kind = TL_SITE_LABEL, .name = "frame", .use = TL_LABEL_FRAME});
}

uint32_t tl_prof_record_site(struct tl_prof_conversion *conversion, const struct tl_prof_record *record) {
    uint32_t parent = record->descriptor + 1;
    if (!*record->name) return parent;
    size_t length = strlen(record->name);
    struct tl_key key = {{parent}, {tl_key_bytes(record->name, length)}};
    uint32_t id = (uint32_t)tl_intern_get(&conversion->made_sites, key);
    if (id) return id;
    if (conversion->made_bytes > MAX_MADE_BYTES) {
        conversion->has_too_many_names = true;
        return parent;
    }
    struct tl_site site = site_of(conversion, record->descriptor);
    site.name = record->name;
    site.parent = parent;
    id = add_site(conversion, site);
    conversion->made_bytes += 2 * sizeof site + length + strlen(site.file);
    tl_intern_set(&conversion->made_sites, key, id);
    return id;
}

uint32_t tl_prof_bookmark_site(struct tl_prof_conversion *conversion, uint32_t colour) {
    struct tl_key key = {.numbers = {0, colour}};
    uint32_t id = (uint32_t)tl_intern_get(&conversion->made_sites, key);
    if (id) return id;
    id = add_site(conversion, (struct tl_site){.kind = TL_SITE_LABEL,
                                               .name = TL_PROF_BOOKMARK_NAME,
                                               .colour = colour,
                                               .use = TL_LABEL_INSTANT});
    tl_intern_set(&conversion->made_sites, key, id);
    return id;
}
