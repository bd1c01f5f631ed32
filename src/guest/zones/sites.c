#include "guest/zones/sites.h"

#include "core/base/hash.h"
#include "guest/zones/site_sharing.h"

#include <errno.h>
#include <string.h>

/* Names made at run time may take just a part of the table, so that every place in the source finds room. */
enum {
    MAX_NAMED_SITES = TL_MAX_OWN_SITES / 4 * 3,
    MAX_TEXT = 8 << 20,
    MAX_NAMED_TEXT = MAX_TEXT / 4 * 3,
    LINE_DIGITS = 10
};

struct tl_status_rule {
    struct tl_status_rule *earlier;
    uint8_t status;
    char name[];
};

struct text {
    const char *bytes;
    size_t size;
};

static struct text text_of(const char *string) {
    return (struct text){string ? string : "", string ? strnlen(string, TICKLINE_MAX_NAME) : 0};
}

static void *take_text(struct tl_library *library, size_t size, size_t limit) {
    size = TL_ROUND_UP(size, sizeof(void *));
    if (library->text_size + size > limit) return NULL;
    library->text_size += size;
    return tl_take_room(library, size);
}

static const char *keep_text(struct tl_library *library, struct text text, size_t limit) {
    char *copy = take_text(library, text.size + 1, limit);
    return copy ? memcpy(copy, text.bytes, text.size) : NULL;
}

static bool is_text(const char *kept, struct text text) {
    return strncmp(kept, text.bytes, text.size) == 0 && !kept[text.size];
}

/* A site that is named at run time has its parent's file. */
static const struct tl_own_site *find_site(const struct tl_library *library, const struct tl_own_site *model,
                                           struct text name, struct text file) {
    const struct tl_own_site *site = library->site_buckets[model->hash % TL_SITE_BUCKETS];
    while (site && !(site->hash == model->hash && site->line == model->line && site->kind == model->kind &&
                     site->parent == model->parent && is_text(site->name, name) &&
                     (site->parent || is_text(site->file, file))))
        site = site->next;
    return site;
}

static const struct tl_own_site *add_site(struct tl_library *library, const struct tl_own_site *model,
                                          struct text name, struct text file) {
    const struct tl_own_site *found = find_site(library, model, name, file);
    if (found) return found;
    if (library->site_count >= (model->parent ? MAX_NAMED_SITES : TL_MAX_OWN_SITES)) return NULL;
    struct tl_own_site **slab = &library->site_slabs[library->site_count / TL_SITES_IN_SLAB];
    if (!*slab) *slab = tl_take_room(library, TL_SITES_IN_SLAB * sizeof **slab);
    if (!*slab) return NULL;
    struct tl_own_site *site = tl_site_at(library, library->site_count);
    *site = *model;
    site->name = keep_text(library, name, model->parent ? MAX_NAMED_TEXT : MAX_TEXT);
    site->file = model->parent ? model->parent->file : keep_text(library, file, MAX_TEXT);
    if (!site->name || !site->file) return NULL;
    for (const struct tl_status_rule *rule = library->rules; rule; rule = rule->earlier)
        if (strcmp(rule->name, site->name) == 0) site->status = rule->status;
    site->number = tl_site_share(library, site);
    if (!site->number) return NULL;
    site->index = library->site_count++;
    site->next = library->site_buckets[site->hash % TL_SITE_BUCKETS];
    library->site_buckets[site->hash % TL_SITE_BUCKETS] = site;
    return site;
}

static const struct tl_own_site *intern(struct tl_library *library, struct tl_own_site *model,
                                        struct text name, struct text file) {
    model->hash = tl_hash((uintptr_t)model->parent + model->line, name.bytes, name.size);
    if (file.size) model->hash = tl_hash(model->hash, file.bytes, file.size);
    const struct tl_own_site *site = find_site(library, model, name, file);
    if (site) return site;
    tl_routes(library); /* so that forks which are yet to answer an attach agree on their sites */
    if (!model->parent || library->site_count < MAX_NAMED_SITES) {
        uint64_t signals = tl_library_lock(library);
        site = add_site(library, model, name, file);
        tl_library_unlock(library, signals);
    }
    if (!site) tl_report_fault(library, TL_FAULT_TOO_MANY_SITES);
    if (site && name.bytes[name.size]) tl_report_fault(library, TL_FAULT_LONG_NAME);
    return site;
}

/* snprintf is not for signal handlers. */
static struct text name_by_place(struct text file, uint32_t line, char *end) {
    char *at = end;
    *at = '\0';
    do *--at = (char)('0' + line % 10);
    while (line /= 10);
    *--at = ':';
    size_t size = TL_MIN(file.size, TICKLINE_MAX_NAME - LINE_DIGITS - 1);
    at = memcpy(at - size, file.bytes + file.size - size, size);
    return (struct text){at, (size_t)(end - at)};
}

static const struct tl_own_site *find_place(struct tl_library *library, tickline_site *site) {
    const struct tl_own_site *own = __atomic_load_n(&site->state, __ATOMIC_ACQUIRE);
    if (own) return own;
    char place[TICKLINE_MAX_NAME + 1];
    struct text file = text_of(site->file);
    struct tl_own_site model = {
        .status = site->status, .kind = site->kind, .line = site->line, .colour = site->colour};
    own = intern(
        library, &model,
        site->name ? text_of(site->name) : name_by_place(file, site->line, place + TICKLINE_MAX_NAME), file);
    __atomic_store_n(&site->state, (void *)own, __ATOMIC_RELEASE);
    return own;
}

const struct tl_own_site *tl_site_find(struct tl_library *library, tickline_site *site, const char *name) {
    const struct tl_own_site *own = find_place(library, site);
    if (!name && !site->name) tl_report_fault(library, TL_FAULT_NULL_NAME);
    if (!own || !name || name == site->name || !*name || strcmp(name, own->name) == 0) return own;
    struct tl_own_site model = {
        .status = own->status, .kind = own->kind, .line = own->line, .colour = own->colour, .parent = own};
    const struct tl_own_site *named = intern(library, &model, text_of(name), text_of(NULL));
    return named ? named : own;
}

int tickline_site_register(tickline_site *site) {
    struct tl_library *library = tl_library();
    const struct tl_own_site *own = library ? find_place(library, site) : NULL;
    return own ? (int)own->index : -ENOSPC;
}

bool tickline_site_describe(uint32_t number, tickline_site_info *info) {
    const struct tl_library *library = tl_library();
    if (!library || number >= library->site_count || info->size < sizeof info->size) return false;
    const struct tl_own_site *site = tl_site_at(library, number);
    tickline_site_info whole = {info->size,
                                site->name,
                                site->file,
                                site->line,
                                site->colour,
                                site->kind,
                                (site->parent ? site->parent : site)->status,
                                site->parent ? (int32_t)site->parent->index : -1};
    memcpy(info, &whole, TL_MIN(info->size, sizeof whole));
    return true;
}

static bool is_status(tickline_status status) {
    unsigned recording = status & ~(unsigned)TL_SUPPRESSES;
    return recording <= TICKLINE_ON || recording == TICKLINE_FORCED;
}

int tickline_site_set_status(uint32_t number, tickline_status status) {
    struct tl_library *library = tl_library();
    if (!library || number >= library->site_count || !is_status(status)) return -EINVAL;
    const struct tl_own_site *parent = tl_site_at(library, number)->parent;
    tl_site_at(library, parent ? parent->index : number)->status = (uint8_t)status;
    return 0;
}

static struct tl_status_rule *rule_for(struct tl_library *library, struct text name) {
    for (struct tl_status_rule *rule = library->rules; rule; rule = rule->earlier)
        if (strncmp(rule->name, name.bytes, TICKLINE_MAX_NAME) == 0) return rule;
    struct tl_status_rule *rule = take_text(library, sizeof *rule + name.size + 1, MAX_NAMED_TEXT);
    if (!rule) return NULL;
    memcpy(rule->name, name.bytes, name.size);
    rule->earlier = library->rules;
    return library->rules = rule;
}

int tickline_set_status(const char *name, tickline_status status) {
    struct tl_library *library = tl_library();
    if (!name || !is_status(status)) return -EINVAL;
    if (!library) return -ENOSPC;
    uint64_t signals = tl_library_lock(library);
    struct tl_status_rule *rule = rule_for(library, text_of(name));
    if (rule) rule->status = (uint8_t)status;
    for (uint32_t i = 0; rule && i < library->site_count; i++)
        if (strcmp(tl_site_at(library, i)->name, rule->name) == 0)
            tl_site_at(library, i)->status = (uint8_t)status;
    tl_library_unlock(library, signals);
    return rule ? 0 : -ENOSPC;
}
