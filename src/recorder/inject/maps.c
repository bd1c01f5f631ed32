#include "recorder/inject/maps.h"

#include "core/base/text.h"
#include "recorder/system/maps.h"

tl_code_mappings tl_code_mappings_read(pid_t tid) {
    tl_code_mappings mappings = {0};
    struct tl_maps maps = tl_maps_open((uint32_t)tid);
    for (struct tl_mapping found; tl_maps_next(&maps, &found);)
        if (maps.is_code)
            TL_PUSH(&mappings,
                    (struct tl_code_mapping){found.address, found.address + found.size, found.file_offset,
                                             tl_strdup(found.path), maps.is_frozen});
    return mappings;
}

void tl_code_mappings_release(tl_code_mappings *mappings) {
    TL_EACH (mapping, mappings) tl_free(mapping->path);
    TL_RELEASE(mappings);
}

/* The name of a file that has been replaced ends in " (deleted)", and so leads nowhere. */
struct tl_module *tl_code_mapping_open(pid_t tid, const struct tl_code_mapping *mapping) {
    if (*mapping->path != '/') return NULL;
    char *location = tl_format("/proc/%d/root%s", tid, mapping->path);
    struct tl_module *module = NULL;
    struct tl_error ignored;
    int result = tl_module_open_as(location, mapping->path, &module, &ignored);
    tl_free(location);
    return result ? NULL : module;
}
