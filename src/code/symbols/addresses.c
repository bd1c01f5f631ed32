/* Finds the segment or section of a module that an address or a name belongs to. */
#include "code/symbols/private.h"
#include "core/base/text.h"

struct tl_cursor tl_module_cursor(const struct tl_module *module, uint64_t address) {
    TL_EACH (segment, &module->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->size) return tl_cursor_over(segment->bytes + offset, segment->size - offset);
    }
    return tl_cursor_over(NULL, 0);
}

struct tl_region tl_module_region(const struct tl_module *module, uint64_t address) {
    struct tl_cursor cursor = tl_module_cursor(module, address);
    return (struct tl_region){cursor.at, cursor.left, address};
}

const uint8_t *tl_module_bytes(const struct tl_module *module, uint64_t address, size_t *available) {
    struct tl_cursor cursor = tl_module_cursor(module, address);
    *available = cursor.left;
    return cursor.at;
}

uint64_t tl_module_address_of(const struct tl_module *module, uint64_t file_offset) {
    TL_EACH (segment, &module->segments) {
        uint64_t offset = file_offset - segment->file_offset;
        if (offset < segment->size) return segment->address + offset;
    }
    return 0;
}

const struct tl_section *tl_module_section(const struct tl_module *module, const char *name) {
    TL_EACH (section, &module->sections)
        if (!strcmp(section->name, name)) return section;
    return NULL;
}

bool tl_section_is_plt(const struct tl_section *section) {
    return tl_starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt");
}

uint64_t tl_module_code_limit(const struct tl_module *module, uint64_t address) {
    uint64_t limit = address;
    TL_EACH (segment, &module->segments)
        if (segment->executable && address - segment->address < segment->size)
            limit = segment->address + segment->size;
    if (!module->sections.count) return limit;
    TL_EACH (section, &module->sections) {
        if (!section->executable || address - section->address >= section->size) continue;
        return tl_section_is_plt(section) ? address : TL_MIN(limit, section->address + section->size);
    }
    return address;
}
