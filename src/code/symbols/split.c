/* libdw joins a skeleton only to a file that it opens by name and maps, and knows packages only from 0.191.
 * So each unit is copied into a file in memory, and given a new skeleton that names that file. */
#include "code/symbols/split.h"

#include "code/symbols/dwo_file.h"
#include "code/symbols/libdw_memory.h"
#include "code/symbols/source.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

struct joined {
    struct tl_elf_file skeleton;
    Dwarf *dwarf;
};

/* A section of the module's of which each unit has a part. */
struct shared_section {
    const char *name;
    unsigned attribute, gnu_attribute; /* that give where the part begins */
    TL_ARRAY(uint64_t) starts;
};

struct tl_split_units {
    uint16_t machine;
    const struct tl_eh_frame *frame;
    char *folder; /* the module's */
    struct tl_dwo_file package;
    struct shared_section shared[2];
    TL_ARRAY(struct joined) joined;
};

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned name, unsigned gnu_name,
                                         Dwarf_Attribute *found) {
    return dwarf_attr(die, name, found) ? found : dwarf_attr(die, gnu_name, found);
}

const char *tl_split_file_name(Dwarf_Die *unit) {
    return dwarf_formstring(
        either_attribute(unit, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &(Dwarf_Attribute){0}));
}

/* libdw takes a skeleton of DWARF 4 for the other half if it has children, and then misreads its ranges and
 * lines. rustc's have, to repeat what is inlined. They are hidden, in our own copy of the abbreviations. */
void tl_split_mark_skeletons(Dwarf *dwarf) {
    struct tl_cursor tables = tl_section_bytes(tl_find_section(dwarf_getelf(dwarf), ".debug_abbrev"));
    Dwarf_Half version;
    for (Dwarf_Off at = 0, table;
         !dwarf_next_unit(dwarf, at, &at, &(size_t){0}, &version, &table, NULL, NULL, NULL, NULL);) {
        struct tl_cursor first = tables;
        tl_take(&first, table);
        tl_take_varint(&first);
        if (version >= 5 || tl_take_varint(&first) != DW_TAG_compile_unit) continue;
        uint8_t *has_children = (uint8_t *)tl_take(&first, 1);
        for (uint64_t attribute; (attribute = tl_take_varint(&first)); tl_take_varint(&first))
            if (attribute == DW_AT_GNU_dwo_name) *has_children = DW_CHILDREN_no;
    }
}

static bool find_start(const struct shared_section *section, Dwarf_Die *unit, Dwarf_Word *start) {
    return !dwarf_formudata(
        either_attribute(unit, section->attribute, section->gnu_attribute, &(Dwarf_Attribute){0}), start);
}

static void put_part(struct tl_elf_image *image, const struct shared_section *section, Dwarf_Die *unit) {
    Dwarf_Word start = 0;
    if (!find_start(section, unit, &start)) return;
    struct tl_cursor bytes =
        tl_section_bytes(tl_find_section(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)), section->name));
    TL_EACH (other, &section->starts)
        if (*other > start) bytes.left = TL_MIN(bytes.left, *other);
    tl_take(&bytes, start);
    tl_put(tl_elf_image_add(image, section->name), bytes.at, bytes.left);
}

static struct tl_buffer make_skeleton(const struct tl_split_units *units, Dwarf_Die *original,
                                      const struct tl_dwo_unit *unit, const char *path) {
    enum { ADDRESS_SIZE = 8 };
    bool is_gnu = unit->version < 5;
    struct tl_elf_image image = {0};
    struct tl_buffer *out = tl_elf_image_add(&image, ".debug_abbrev");
    const unsigned abbreviation[] = {1,
                                     DW_TAG_compile_unit,
                                     DW_CHILDREN_no,
                                     DW_AT_GNU_dwo_id,
                                     DW_FORM_data8,
                                     DW_AT_low_pc,
                                     DW_FORM_addr,
                                     DW_AT_GNU_dwo_name,
                                     DW_FORM_string,
                                     0,
                                     0,
                                     0};
    for (size_t i = 0; i < TL_COUNT(abbreviation); i++) tl_put_varint(out, abbreviation[i]);

    size_t start = tl_elf_image_add(&image, ".debug_info")->size;
    tl_put_u32(out, 0);
    tl_put_u16(out, unit->version);
    if (!is_gnu) tl_put(out, (uint8_t[]){DW_UT_skeleton, ADDRESS_SIZE}, 2);
    tl_put_u32(out, 0);
    if (is_gnu)
        tl_put_u8(out, ADDRESS_SIZE);
    else
        tl_put_u64(out, unit->id);
    Dwarf_Addr base = 0;
    dwarf_formaddr(dwarf_attr(original, DW_AT_low_pc, &(Dwarf_Attribute){0}), &base);
    tl_put_varint(out, 1);
    tl_put_u64(out, unit->id);
    tl_put_u64(out, base);
    tl_put(out, path, strlen(path) + 1);
    tl_set_u32(out, start, (uint32_t)(out->size - start - sizeof(uint32_t)));

    for (size_t i = 0; i < TL_COUNT(units->shared); i++) put_part(&image, &units->shared[i], original);
    return tl_elf_image_finish(&image, units->machine);
}

struct fitting {
    const struct tl_eh_frame *frame;
    Dwarf_Die *skeleton;
};

/* GCC's id of a unit leaves out where things are, so another build may have the same. */
static int check_bounds(Dwarf_Die *function, void *context) {
    enum { PAST_DROPPED = 4096 }; /* linkers put a function that they drop near address 0, or at -1 */
    const struct fitting *fitting = context;
    Dwarf_Addr start, end;
    struct tl_fde fde;
    if (!dwarf_hasattr(function, DW_AT_high_pc)) return DWARF_CB_OK;
    if (dwarf_lowpc(function, &start) || dwarf_highpc(function, &end)) return DWARF_CB_ABORT;
    /* One that cannot be reached may have no code, and so the address of the next. */
    if (start == end) return DWARF_CB_OK;
    bool fits = tl_eh_frame_find(fitting->frame, start, &fde)
                    ? fde.start == start && fde.end == end
                    : (int64_t)start < PAST_DROPPED || dwarf_haspc(fitting->skeleton, start) == 1;
    return fits ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool join(struct tl_split_units *units, Dwarf_Die *skeleton, const struct tl_dwo_unit *unit,
                 struct tl_dwo_file *file, Dwarf_Die *whole) {
    struct tl_buffer image = tl_dwo_file_extract(file, unit, units->machine);
    int descriptor = image.size ? memfd_create("dwo", MFD_CLOEXEC) : -1;
    bool is_written = descriptor >= 0 && write(descriptor, image.bytes, image.size) == (ssize_t)image.size;
    tl_buffer_release(&image);
    char *path = tl_format("/proc/self/fd/%d", descriptor);
    struct joined joined = {0};
    if (is_written && tl_elf_open_memory(&joined.skeleton, make_skeleton(units, skeleton, unit, path)))
        joined.dwarf = tl_dwarf_begin(joined.skeleton.elf);
    /* libdw compares the ids. */
    bool is_joined = joined.dwarf &&
                     !dwarf_get_units(joined.dwarf, NULL, &(Dwarf_CU *){NULL}, NULL, NULL, NULL, whole) &&
                     whole->cu;
    if (is_joined) tl_dwarf_guard(dwarf_cu_getdwarf(whole->cu));
    is_joined =
        is_joined && dwarf_getfuncs(whole, check_bounds, &(struct fitting){units->frame, skeleton}, 0) <= 0;
    if (is_joined) {
        TL_PUSH(&units->joined, joined);
    } else {
        dwarf_end(joined.dwarf);
        tl_elf_close(&joined.skeleton);
    }
    if (descriptor >= 0) close(descriptor);
    tl_free(path);
    return is_joined;
}

bool tl_split_unit_read(struct tl_split_units *units, Dwarf_Die *skeleton, Dwarf_Die *whole) {
    struct tl_dwo_unit unit = {0};
    Dwarf_Attribute attribute;
    dwarf_cu_info(skeleton->cu, &unit.version, NULL, NULL, NULL, &unit.id, NULL, &unit.offset_size);
    dwarf_formudata(dwarf_attr(skeleton, DW_AT_GNU_dwo_id, &attribute), &unit.id);
    if (units->package.is_read && join(units, skeleton, &unit, &units->package, whole)) return true;

    const char *name = tl_split_file_name(skeleton);
    const char *built_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    char *built = *name == '/' || !built_in ? tl_strdup(name) : tl_format("%s/%s", built_in, name);
    /* The build may have been moved, or have recorded paths from a root that lies above the module. */
    char *paths[] = {built, tl_format("%s%s", units->folder, name),
                     tl_format("%s%s", units->folder, tl_basename(name)),
                     tl_format("%s../%s", units->folder, name), tl_format("%s../../%s", units->folder, name)};
    bool found = false;
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        struct tl_dwo_file file = {0};
        found = found || (tl_dwo_file_read(&file, paths[i]) && join(units, skeleton, &unit, &file, whole));
        tl_dwo_file_release(&file);
        tl_free(paths[i]);
    }
    return found;
}

static void read_package(struct tl_split_units *units, const char *path, const char *debug_path) {
    int debug_stem =
        debug_path ? (int)(strlen(debug_path) - (tl_ends_with(debug_path, ".debug") ? strlen(".debug") : 0))
                   : 0;
    char *paths[] = {tl_format("%s.dwp", path),
                     debug_path ? tl_format("%.*s.dwp", debug_stem, debug_path) : NULL,
                     debug_path ? tl_format("%s.dwp", debug_path) : NULL};
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        if (paths[i] && !units->package.is_read) tl_dwo_file_read(&units->package, paths[i]);
        tl_free(paths[i]);
    }
}

struct tl_split_units *tl_split_units_new(struct tl_module *module, Dwarf *skeletons) {
    const struct tl_module_private *inner = module->private_;
    const char *path = inner->file.real_path ? inner->file.real_path : module->path;
    struct tl_split_units *units = TL_NEW(struct tl_split_units);
    *units = (struct tl_split_units){
        module->machine, tl_module_eh_frame(module), tl_strndup(path, (size_t)(tl_basename(path) - path)),
        .shared = {{".debug_addr", DW_AT_addr_base, DW_AT_GNU_addr_base, {0}},
                   {".debug_ranges", DW_AT_GNU_ranges_base, DW_AT_GNU_ranges_base, {0}}}};
    read_package(units, path, inner->debug_file.real_path);
    Dwarf_Die die;
    Dwarf_Word start;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(skeletons, unit, &unit, NULL, NULL, &die, NULL);)
        for (size_t i = 0; i < TL_COUNT(units->shared); i++)
            if (find_start(&units->shared[i], &die, &start)) TL_PUSH(&units->shared[i].starts, start);
    return units;
}

void tl_split_units_free(struct tl_split_units *units) {
    if (!units) return;
    TL_EACH (joined, &units->joined) {
        dwarf_end(joined->dwarf);
        tl_elf_close(&joined->skeleton);
    }
    TL_RELEASE(&units->joined);
    for (size_t i = 0; i < TL_COUNT(units->shared); i++) TL_RELEASE(&units->shared[i].starts);
    tl_dwo_file_release(&units->package);
    tl_free(units->folder);
    tl_free(units);
}
