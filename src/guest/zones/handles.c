#include "core/ring/pieces.h"
#include "guest/zones/method_choice.h"
#include "guest/zones/sites.h"

#include <errno.h>

/* Call it with no lock held, since the runtime may take its own. */
static __attribute__((noinline)) const struct tl_own_site *describe(struct tl_library *library,
                                                                    const tickline_runtime *runtime,
                                                                    const void *handle,
                                                                    tickline_site_kind kind) {
    tickline_describer ask = kind == TICKLINE_SITE_METHOD ? runtime->describe_method : runtime->describe_type;
    tickline_description description = {0};
    int saved_errno = errno;
    if (ask) ask(handle, &description, runtime->data);
    errno = saved_errno;
    description.name[TICKLINE_MAX_NAME] = description.file[TICKLINE_MAX_NAME] = '\0';
    const char *name = ask ? description.name : handle;
    tickline_site site = {*name ? name : "?", description.file, description.line, .kind = (uint8_t)kind,
                          .status = TICKLINE_ON};
    return tl_site_find(library, &site, site.name);
}

const struct tl_own_site *tl_handle_site(struct tl_library *library, const tickline_runtime *runtime,
                                         const void *handle, tickline_site_kind kind) {
    if (!runtime || !handle) return NULL;
    struct tl_handle *entry = tl_handle_entry(library, runtime, handle);
    if (!entry) return describe(library, runtime, handle, kind);
    _Atomic uint32_t *known = kind == TICKLINE_SITE_METHOD ? &entry->method : &entry->type;
    uint32_t place = *known;
    if (place) return tl_site_at(library, place - 1);
    const struct tl_own_site *site = describe(library, runtime, handle, kind);
    if (site) *known = site->index + 1;
    return site;
}

uint32_t tl_method_number(struct tl_library *library, const tickline_runtime *runtime, const void *method) {
    if (!runtime || !method) return TL_NOT_CHOSEN;
    struct tl_handle *entry = tl_handle_entry(library, runtime, method);
    uint32_t number = entry ? entry->recorded : 0;
    if (number) return number;
    const struct tl_own_site *site = tl_handle_site(library, runtime, method, TICKLINE_SITE_METHOD);
    struct tl_arena_hold hold = tl_hold_arena(library);
    struct tl_runtime_table *runtime_table =
        hold.view ? tl_arena_piece(hold.view, TL_PIECE_RUNTIME_TABLE) : NULL;
    bool is_chosen = site && (!runtime_table || tl_method_is_chosen(runtime_table, site->name, site->file));
    if (hold.view) hold.let_go();
    number = is_chosen ? site->number : TL_NOT_CHOSEN;
    if (entry) entry->recorded = number;
    return number;
}

void tickline_runtime_forget(tickline_runtime *runtime, const void *handle) {
    struct tl_library *library = tl_library();
    struct tl_handle *entry = library ? tl_handle_find(&library->handles, runtime, handle) : NULL;
    if (!entry) return;
    entry->method = 0;
    entry->type = 0;
    entry->recorded = 0;
}

static const char *name_of(const tickline_runtime *runtime, const void *handle, tickline_site_kind kind) {
    struct tl_library *library = tl_library();
    const struct tl_own_site *site = library ? tl_handle_site(library, runtime, handle, kind) : NULL;
    return site ? site->name : "?";
}

const char *tickline_method_name(tickline_runtime *runtime, const void *method) {
    return name_of(runtime, method, TICKLINE_SITE_METHOD);
}

const char *tickline_type_name(tickline_runtime *runtime, const void *type) {
    return name_of(runtime, type, TICKLINE_SITE_TYPE);
}
