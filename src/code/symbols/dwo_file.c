/* The layout of a package is in section 7.3.5 of DWARF 5. GNU's, for DWARF 4, numbers its columns
 * differently. */
#include "code/symbols/dwo_file.h"

/* Those before STRING_OFFSETS are copied as they are. */
enum { INFO, TYPES, ABBREVIATIONS, LOCATIONS, LOCATION_LISTS, RANGE_LISTS, STRING_OFFSETS, STRINGS, INDEX };
_Static_assert(INDEX + 1 == TL_DWO_SECTIONS, "one buffer for each");

static const struct {
    const char *name;
    uint32_t column, gnu_column; /* in a package's index; 0 if it has none */
} kinds[TL_DWO_SECTIONS] = {
    [INFO] = {".debug_info.dwo", 1, 1},
    [TYPES] = {".debug_types.dwo", 0, 2},
    [ABBREVIATIONS] = {".debug_abbrev.dwo", 3, 3},
    [LOCATIONS] = {".debug_loc.dwo", 0, 5},
    [LOCATION_LISTS] = {".debug_loclists.dwo", 5, 0},
    [RANGE_LISTS] = {".debug_rnglists.dwo", 8, 0},
    [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6, 6},
    [STRINGS] = {".debug_str.dwo", 0, 0},
    [INDEX] = {".debug_cu_index", 0, 0},
};

bool tl_dwo_file_read(struct tl_dwo_file *file, const char *path) {
    struct tl_elf_file source;
    if (tl_elf_open(&source, path, NULL)) return false;
    bool is_sound = true;
    const char *name;
    /* GCC gives each type unit a section of its own, under the same name. */
    for (Elf_Scn *section = NULL; is_sound && (section = tl_next_section(source.elf, section, &name));)
        for (size_t i = 0; i < TL_DWO_SECTIONS; i++)
            if (tl_is_section_name(name, kinds[i].name))
                is_sound = tl_section_read(source.elf, section, &file->sections[i]);
    file->is_read = is_sound && tl_elf_is_unchanged(&source);
    tl_elf_close(&source);
    if (!file->is_read) tl_dwo_file_release(file);
    return file->is_read;
}

void tl_dwo_file_release(struct tl_dwo_file *file) {
    for (size_t i = 0; i < TL_DWO_SECTIONS; i++) tl_buffer_release(&file->sections[i]);
    *file = (struct tl_dwo_file){0};
}

static uint64_t entry_at(struct tl_cursor table, uint64_t index, size_t size) {
    tl_take(&table, index * size);
    return tl_take_uint(&table, size);
}

/* Counted from 1; 0 if the unit has none. */
static uint64_t find_row(struct tl_cursor ids, struct tl_cursor rows, uint64_t id) {
    uint64_t slots = ids.left / sizeof id, slot = id;
    for (uint64_t tries = 0; tries < slots; tries++, slot += id >> 32 | 1) {
        uint64_t row = entry_at(rows, slot % slots, sizeof(uint32_t));
        if (!row || entry_at(ids, slot % slots, sizeof id) == id) return row;
    }
    return 0;
}

/* Narrows a package's sections to one unit's parts of them. */
static bool narrow(struct tl_cursor *parts, uint64_t id) {
    enum { WORD = sizeof(uint32_t) };
    struct tl_cursor index = parts[INDEX];
    bool is_gnu = tl_take_u32(&index) == 2;
    uint64_t columns = tl_take_u32(&index);
    uint64_t units = tl_take_u32(&index);
    uint64_t slots = tl_take_u32(&index);
    struct tl_cursor ids = tl_take_cursor(&index, slots * sizeof id);
    uint64_t row = find_row(ids, tl_take_cursor(&index, slots * WORD), id);
    /* A row of the columns' kinds, then one of offsets for each unit, then one of sizes for each. */
    if (!row || row > units || columns > index.left / WORD / (2 * units + 1)) return false;
    for (size_t kind = 0; kind < STRINGS; kind++) {
        struct tl_cursor whole = parts[kind];
        uint32_t wanted = is_gnu ? kinds[kind].gnu_column : kinds[kind].column;
        parts[kind].left = 0;
        for (uint64_t column = 0; wanted && column < columns; column++) {
            if (entry_at(index, column, WORD) != wanted) continue;
            tl_take(&whole, entry_at(index, row * columns + column, WORD));
            parts[kind] = tl_take_cursor(&whole, entry_at(index, (units + row) * columns + column, WORD));
        }
    }
    return true;
}

/* A package has the strings of all its units together, so the unit gets a table of just its own. */
static void put_strings(struct tl_elf_image *image, const struct tl_cursor *parts,
                        const struct tl_dwo_unit *unit) {
    struct tl_cursor offsets = parts[STRING_OFFSETS];
    struct tl_buffer strings = {0};
    struct tl_buffer *out = tl_elf_image_add(image, kinds[STRING_OFFSETS].name);
    struct tl_cursor header = tl_take_cursor(&offsets, unit->version < 5 ? 0 : 2UL * unit->offset_size);
    tl_put(out, header.at, header.left);
    /* Strings that overlap so much can only be damage. */
    while (offsets.left && strings.size <= 2 * parts[STRINGS].left) {
        struct tl_cursor source = parts[STRINGS];
        tl_take(&source, tl_take_uint(&offsets, unit->offset_size));
        const char *text = tl_take_c_string(&source);
        tl_put(out, &(uint64_t){strings.size}, unit->offset_size);
        tl_put(&strings, text, strlen(text) + 1);
    }
    tl_put(tl_elf_image_add(image, kinds[STRINGS].name), strings.bytes, strings.size);
    tl_buffer_release(&strings);
}

struct tl_buffer tl_dwo_file_extract(const struct tl_dwo_file *file, const struct tl_dwo_unit *unit,
                                     uint16_t machine) {
    struct tl_cursor parts[TL_DWO_SECTIONS];
    for (size_t i = 0; i < TL_DWO_SECTIONS; i++)
        parts[i] = tl_cursor_over(file->sections[i].bytes, file->sections[i].size);
    if (parts[INDEX].left && !narrow(parts, unit->id)) return (struct tl_buffer){0};
    struct tl_elf_image image = {0};
    for (size_t i = 0; i < STRING_OFFSETS; i++)
        if (parts[i].left) tl_put(tl_elf_image_add(&image, kinds[i].name), parts[i].at, parts[i].left);
    put_strings(&image, parts, unit);
    return tl_elf_image_finish(&image, machine);
}
