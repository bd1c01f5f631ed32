/* The table has three parts. Its text holds an entry for each site, none of which crosses from one piece to
 * the next. Its places give each site's entry, as one more than its offset. Its buckets each begin a list of
 * the sites with that hash. */
#include "core/ring/sites.h"

#include "core/base/compiler.h"
#include "core/base/crc32c.h"
#include "core/ring/pieces.h"

#include <string.h>

enum { WORDS_IN_PIECE = TL_SITE_PIECE_SIZE / sizeof(uint32_t), LONGEST_LIST = 128 };

struct entry {
    uint32_t next; /* the number of the site after it in its bucket; or 0 */
    struct tl_shared_site site;
};

/* With `is_new`, the piece is made if nobody has used it yet. */
static uint8_t *piece_of(const struct tl_arena_view *view, uint32_t piece, bool is_new) {
    return is_new || tl_arena_has_piece(view, piece) ? tl_arena_piece(view, piece) : NULL;
}

static _Atomic uint32_t *place_of(const struct tl_arena_view *view, uint32_t number, bool is_new) {
    uint32_t index = number - TL_FIRST_GUEST_SITE;
    void *places =
        index < TL_GUEST_SITES ? piece_of(view, TL_PIECE_SITE_PLACES + index / WORDS_IN_PIECE, is_new) : NULL;
    return places ? (_Atomic uint32_t *)places + index % WORDS_IN_PIECE : NULL;
}

/* NULL unless there are that many bytes at the offset. */
static uint8_t *text_at(const struct tl_arena_view *view, uint64_t offset, size_t size, bool is_new) {
    uint64_t index = offset / TL_SITE_PIECE_SIZE, within = offset % TL_SITE_PIECE_SIZE;
    if (index >= TL_SITE_TEXT_PIECES || within + size > TL_SITE_PIECE_SIZE) return NULL;
    uint8_t *text = piece_of(view, TL_PIECE_SITE_TEXT + (uint32_t)index, is_new);
    return text ? text + within : NULL;
}

static uint64_t take_text(const struct tl_arena_view *view, size_t size) {
    uint64_t offset = 0;
    do offset = atomic_fetch_add(&view->arena->site_text_used, size);
    while (offset % TL_SITE_PIECE_SIZE + size > TL_SITE_PIECE_SIZE);
    return offset;
}

static bool put_entry(const struct tl_arena_view *view, uint32_t number, const struct entry *entry,
                      const char *name, const char *file) {
    _Atomic uint32_t *place = place_of(view, number, true);
    if (!place || atomic_load(place)) return false;
    size_t size = sizeof *entry + entry->site.name_size + entry->site.file_size;
    uint64_t offset = take_text(view, size);
    uint8_t *bytes = text_at(view, offset, size, true);
    if (!bytes) return false;
    memcpy(bytes, entry, sizeof *entry);
    memcpy(bytes + sizeof *entry, name, entry->site.name_size);
    memcpy(bytes + sizeof *entry + entry->site.name_size, file, entry->site.file_size);
    /* Pairs with the load in get_entry. */
    atomic_store(place, (uint32_t)offset + 1);
    return true;
}

/* Returns where its name and file are; NULL if there is no such site. */
static const uint8_t *get_entry(const struct tl_arena_view *view, uint32_t number, struct entry *entry) {
    const _Atomic uint32_t *place = place_of(view, number, false);
    uint64_t offset = place ? atomic_load(place) - 1ULL : UINT64_MAX;
    const uint8_t *bytes = text_at(view, offset, sizeof *entry, false);
    if (!bytes) return NULL;
    memcpy(entry, bytes, sizeof *entry);
    const struct tl_shared_site *site = &entry->site;
    bool fits = site->name_size <= TL_MAX_SITE_TEXT && site->file_size <= TL_MAX_SITE_TEXT &&
                text_at(view, offset, sizeof *entry + site->name_size + site->file_size, false);
    return fits ? bytes + sizeof *entry : NULL;
}

bool tl_shared_site_put(const struct tl_arena_view *view, uint32_t number, const struct tl_shared_site *site,
                        const char *name, const char *file) {
    return put_entry(view, number, &(struct entry){.site = *site}, name, file);
}

/* All of a recording's processes must agree on it, however their libtickline was built. */
static uint32_t hash_of(const struct tl_shared_site *site, const char *name) {
    uint32_t facts[] = {site->line, site->parent, tl_crc32c(name, site->name_size)};
    return tl_crc32c(facts, sizeof facts);
}

static bool is_same(const struct tl_shared_site *a, const struct tl_shared_site *b) {
    return a->line == b->line && a->colour == b->colour && a->parent == b->parent && a->kind == b->kind &&
           a->status == b->status && a->name_size == b->name_size && a->file_size == b->file_size;
}

uint32_t tl_shared_site_add(const struct tl_arena_view *view, const struct tl_shared_site *site,
                            const char *name, const char *file) {
    _Atomic uint32_t *buckets = tl_arena_piece(view, TL_PIECE_SITE_BUCKETS);
    if (!buckets) return 0;
    struct entry added = {.site = *site}, seen;
    _Atomic uint32_t *bucket = &buckets[hash_of(site, name) % WORDS_IN_PIECE];
    uint32_t number = added.next = atomic_load(bucket);
    const uint8_t *text = NULL;
    for (int i = 0; i < LONGEST_LIST && (text = get_entry(view, number, &seen)); i++, number = seen.next)
        if (is_same(&seen.site, site) && memcmp(text, name, site->name_size) == 0 &&
            memcmp(text + site->name_size, file, site->file_size) == 0)
            return number;
    uint64_t index = atomic_fetch_add(&view->arena->site_count, 1);
    number = TL_FIRST_GUEST_SITE + (uint32_t)index;
    if (index >= TL_GUEST_SITES || !put_entry(view, number, &added, name, file)) return 0;
    /* Whoever loses this race keeps a number of its own. */
    atomic_compare_exchange_strong(bucket, &added.next, number);
    return number;
}

void tl_shared_sites_reserve(const struct tl_arena_view *view, uint32_t number) {
    _Atomic uint64_t *count = &view->arena->site_count;
    uint64_t index = number - TL_FIRST_GUEST_SITE;
    for (uint64_t seen = *count; seen <= index && !atomic_compare_exchange_weak(count, &seen, index + 1);) {
    }
}

bool tl_shared_site_read(const struct tl_arena_view *view, uint32_t number,
                         struct tl_shared_site_copy *copy) {
    struct entry entry;
    const uint8_t *text = get_entry(view, number, &entry);
    if (!text) return false;
    const struct tl_shared_site *site = memcpy(&copy->site, &entry.site, sizeof entry.site);
    memcpy(copy->name, text, site->name_size);
    memcpy(copy->file, text + site->name_size, site->file_size);
    copy->name[site->name_size] = copy->file[site->file_size] = '\0';
    return true;
}
