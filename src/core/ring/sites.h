/* The sites that programs define for themselves. They are kept in the arena, not sent through a ring, so that
 * no event can reach the recorder before its site, and none can be dropped. */
#ifndef TL_CORE_RING_SITES_H
#define TL_CORE_RING_SITES_H

#include "core/ring/arena.h"

/* Followed by the name and the file, with no NUL. */
struct tl_shared_site {
    uint32_t line, colour;
    uint32_t parent; /* as events know it, or 0 */
    uint8_t kind;    /* a tickline_site_kind */
    uint8_t status;
    uint16_t name_size, file_size;
};

/* Returns the number by which events know it; 0 if there is no room. Processes that define the same site
 * mostly get the same number, so that running one program again and again does not fill the table. */
uint32_t tl_shared_site_add(const struct tl_arena_view *view, const struct tl_shared_site *site,
                            const char *name, const char *file);
/* Adds a site that has its number already. False if that is taken, or there is no room. */
bool tl_shared_site_put(const struct tl_arena_view *view, uint32_t number, const struct tl_shared_site *site,
                        const char *name, const char *file);
/* From now on tl_shared_site_add gives out only higher numbers. */
void tl_shared_sites_reserve(const struct tl_arena_view *view, uint32_t number);

struct tl_shared_site_copy {
    struct tl_shared_site site;
    char name[TL_MAX_SITE_TEXT + 1], file[TL_MAX_SITE_TEXT + 1];
};

/* For the recorder. False if no guest has defined it. */
bool tl_shared_site_read(const struct tl_arena_view *view, uint32_t number, struct tl_shared_site_copy *copy);

#endif
