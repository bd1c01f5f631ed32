#include "recorder/stacks/jit.h"

#include "core/base/text.h"

#include <string.h>

enum { PAGE_BITS = 11 };

void tl_jit_add(struct tl_jit *jit, const struct tl_jit_name *name) {
    if (!name->size || name->size > TL_MAX_JIT_CODE_SIZE || name->size > UINT64_MAX - name->address) return;
    TL_PUSH(&jit->names, *name);
    TL_LAST(&jit->names).name = tl_strdup(name->name);
    uint64_t last = (name->address + name->size - 1) >> PAGE_BITS;
    for (uint64_t page = name->address >> PAGE_BITS; page <= last; page++) {
        TL_PUSH(&jit->listings,
                (struct tl_jit_listing){(uint32_t)jit->names.count, (uint32_t)tl_map_get(&jit->pages, page)});
        tl_map_set(&jit->pages, page, jit->listings.count);
    }
}

/* Goes from the newest name to the oldest; `*at` is the listing to look at next. */
static const struct tl_jit_name *next_covering(const struct tl_jit *jit, uint64_t address, uint64_t *at) {
    while (*at) {
        struct tl_jit_listing listing = jit->listings.items[*at - 1];
        const struct tl_jit_name *name = &jit->names.items[listing.name - 1];
        *at = listing.next;
        if (address - name->address < name->size) return name;
    }
    return NULL;
}

/* Sets `*is_settled` unless no name bears on that place and time. */
static const char *find_own(const struct tl_jit *jit, uint64_t address, uint64_t time, bool *is_settled) {
    const struct tl_jit_name *name, *given = NULL, *first_after = NULL;
    const char *possible = NULL;
    bool is_ambiguous = false, is_first_alone = true;
    for (uint64_t at = tl_map_get(&jit->pages, address >> PAGE_BITS);
         (name = next_covering(jit, address, &at));) {
        if (name->latest <= time) {
            if (!given || name->latest > given->latest) given = name;
        } else if (name->earliest <= time) {
            is_ambiguous |= possible && strcmp(possible, name->name) != 0;
            possible = name->name;
        } else if (name->earliest < name->latest) {
            is_first_alone = !first_after || first_after->latest != name->latest;
            first_after = name;
        }
    }
    *is_settled = given || possible || first_after;
    if (is_ambiguous || (given && possible && strcmp(given->name, possible) != 0)) return NULL;
    if (given || possible) return given ? given->name : possible;
    /* A runtime may write its perf map long after the code has run, as the JVM does. */
    return first_after && is_first_alone ? first_after->name : NULL;
}

const char *tl_jit_find(const struct tl_jit *jit, uint64_t address, uint64_t time) {
    for (; jit; time = jit->born, jit = jit->parent) {
        bool is_settled;
        const char *name = find_own(jit, address, time, &is_settled);
        if (is_settled) return name;
    }
    return NULL;
}

void tl_jit_free(struct tl_jit *jit) {
    TL_EACH (name, &jit->names) tl_free(name->name);
    TL_RELEASE(&jit->names);
    TL_RELEASE(&jit->listings);
    tl_map_release(&jit->pages);
    tl_free(jit);
}
