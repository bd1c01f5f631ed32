#include "guest/zones/site_sharing.h"

#include "core/ring/sites.h"

#include <string.h>

static struct tl_shared_site shared_form(const struct tl_own_site *site) {
    return (struct tl_shared_site){site->line,
                                   site->colour,
                                   site->parent ? site->parent->number : 0,
                                   site->kind,
                                   site->status,
                                   (uint16_t)strlen(site->name),
                                   (uint16_t)strlen(site->file)};
}

uint32_t tl_site_share(const struct tl_library *library, const struct tl_own_site *site) {
    struct tl_arena_hold hold = tl_hold_arena(library);
    /* With no recorder, numbers count down from the top, as recorders give out the lowest. */
    if (!hold.view) return TL_MAX_SITES - 1 - library->site_count;
    struct tl_shared_site shared = shared_form(site);
    uint32_t number = tl_shared_site_add(hold.view, &shared, site->name, site->file);
    hold.let_go();
    return number;
}

/* Sites keep their numbers, which open zones and the program's own store still use. */
void tl_sites_share_all(const struct tl_library *library, const struct tl_arena_view *view) {
    for (uint32_t i = 0; i < library->site_count; i++) {
        const struct tl_own_site *site = tl_site_at(library, i);
        struct tl_shared_site shared = shared_form(site);
        tl_shared_site_put(view, site->number, &shared, site->name, site->file);
        if (site->number != TL_MAX_SITES - 1 - i) tl_shared_sites_reserve(view, site->number);
    }
}
