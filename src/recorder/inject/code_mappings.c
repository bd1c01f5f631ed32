#include "recorder/inject/code_mappings.h"

#include "core/base/text.h"
#include "recorder/modules/module_file.h"

tl_code_mappings tl_code_mappings_read(pid_t tid) {
    tl_code_mappings mappings = {0};
    struct tl_maps maps = tl_maps_open((uint32_t)tid);
    for (struct tl_mapping found; tl_maps_next(&maps, &found);)
        if (maps.is_code)
            TL_PUSH(&mappings,
                    (struct tl_code_mapping){found.address, found.address + found.size, found.file_offset,
                                             found.inode, tl_strdup(found.path), maps.is_frozen});
    return mappings;
}

void tl_code_mappings_release(tl_code_mappings *mappings) {
    TL_EACH (mapping, mappings) tl_free(mapping->path);
    TL_RELEASE(mappings);
}

struct tl_module *tl_code_mapping_open(pid_t tid, const struct tl_code_mapping *mapping) {
    if (*mapping->path != '/') return NULL;
    struct tl_module_file file = tl_module_file_of_mapping(
        (uint32_t)tid, &(struct tl_mapping){mapping->start, mapping->end - mapping->start,
                                            .inode = mapping->inode, .path = mapping->path});
    struct tl_module *module = NULL;
    tl_module_file_open(&file, &module, NULL);
    tl_module_file_release(&file);
    return module;
}
