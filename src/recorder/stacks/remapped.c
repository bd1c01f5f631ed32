#include "recorder/stacks/remapped.h"

#include "core/base/text.h"
#include "recorder/system/maps.h"
#include "recorder/system/proc.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { PROBES = 8, PROBE_SIZE = 256, FEWEST_TELLING_BYTES = 16 };

enum likeness { SAME, DIFFERENT, UNKNOWN };

/* JITs map such memory twice, to write it and to run it. A library may be loaded from a memfd as well. */
bool tl_is_nameless_memory(const struct tl_mapped_file *file) {
    struct statfs system;
    pthread_mutex_lock(&file->files->finding);
    bool is_huge =
        !*file->build_id && !fstatfs(file->disk.descriptor, &system) && system.f_type == HUGETLBFS_MAGIC;
    pthread_mutex_unlock(&file->files->finding);
    return !*file->build_id &&
           (tl_starts_with(file->disk.path, "/memfd:") || tl_starts_with(file->disk.path, "/SYSV") ||
            tl_starts_with(file->disk.path, "/dev/") || tl_starts_with(file->disk.path, "/anon_") || is_huge);
}

/* Most bytes need to agree, not all: hooks change some, and zeros may be bytes that are yet to be copied. */
static enum likeness compare(uint32_t pid, uint64_t address, const uint8_t *code, uint64_t size) {
    uint32_t tid = tl_proc_live_thread(pid);
    size_t telling = 0, equal = 0;
    for (uint64_t at = 0; at < size; at += TL_MAX(size / PROBES, PROBE_SIZE)) {
        uint8_t memory[PROBE_SIZE];
        ssize_t copied = tl_proc_copy(tid, address + at, memory, TL_MIN(sizeof memory, size - at));
        for (ssize_t i = 0; i < copied; i++) {
            telling += memory[i] != 0;
            equal += memory[i] && memory[i] == code[at + (uint64_t)i];
        }
    }
    if (telling < FEWEST_TELLING_BYTES) return UNKNOWN;
    return equal > telling / 2 ? SAME : DIFFERENT;
}

static enum likeness compare_range(uint32_t pid, const struct tl_module *module,
                                   const struct tl_code_range *range) {
    TL_EACH (segment, &module->segments) {
        uint64_t from = TL_MAX(segment->file_offset, range->file_offset);
        uint64_t to =
            TL_MIN(segment->file_offset + segment->size, range->file_offset + range->end - range->start);
        if (segment->executable && from < to)
            return compare(pid, range->start + from - range->file_offset,
                           segment->bytes + (from - segment->file_offset), to - from);
    }
    return DIFFERENT;
}

/* Nothing tells us when a library is unloaded. A program never is. */
static bool is_still_loaded(uint32_t pid, const struct tl_mapped_file *file) {
    if (!strstr(file->module->name, ".so")) return true;
    bool found = false;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        found |= mapping.inode == file->disk.status.st_ino;
    return found;
}

bool tl_find_remapped_text(const struct tl_address_space *space, uint32_t pid, uint64_t start, uint64_t end,
                           struct tl_code_range *text) {
    if (!space->ranges.count) return false;
    const struct tl_code_range *after = space->ranges.items + space->ranges.count;
    for (const struct tl_code_range *old = tl_address_space_from(space, start);
         old != after && old->start < end; old++) {
        const struct tl_module *module = old->file ? tl_mapped_file_load(old->file) : NULL;
        if (!module) continue;
        uint64_t from = TL_MAX(start, old->start);
        *text = (struct tl_code_range){from, TL_MIN(end, old->end), old->file_offset + from - old->start,
                                       .file = old->file};
        enum likeness likeness = compare_range(pid, module, text);
        if (likeness == SAME || (likeness == UNKNOWN && is_still_loaded(pid, old->file))) return true;
    }
    return false;
}

/* Narrows `copy` to the module's code, if it were loaded with that bias, and sets its offset. */
static bool is_copy_at(uint32_t pid, const struct tl_module *module, uint64_t bias,
                       struct tl_code_range *copy) {
    uint64_t page = (uint64_t)getpagesize();
    TL_EACH (segment, &module->segments) {
        uint64_t start = bias + segment->address;
        struct tl_code_range both = {.start = TL_MAX(start & -page, copy->start),
                                     .end = TL_MIN(TL_ROUND_UP(start + segment->size, page), copy->end)};
        both.file_offset = segment->file_offset + both.start - start;
        if (!segment->executable || both.start >= both.end || compare_range(pid, module, &both) != SAME)
            continue;
        *copy = both;
        return true;
    }
    return false;
}

/* `later` is the file's next mapping. Segments may share a page of the file, so it may be of either. */
static bool is_copy_of(uint32_t pid, const struct tl_module *module, const struct tl_mapping *later,
                       bool is_code, struct tl_code_range *copy) {
    TL_EACH (segment, &module->segments) {
        bool holds = later->file_offset >= (segment->file_offset & -(uint64_t)getpagesize()) &&
                     later->file_offset < segment->file_offset + segment->size;
        uint64_t bias = later->address - (segment->address + later->file_offset - segment->file_offset);
        if (holds && segment->executable == is_code && is_copy_at(pid, module, bias, copy)) return true;
    }
    return false;
}

/* A module's data comes after its code, and stays mapped from the file. */
void tl_each_replaced_mapping(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                              void (*visit)(void *context, const struct tl_mapping *mapping), void *context) {
    struct tl_code_range copy = {0}; /* the code since the last mapping of a file, if that may be a copy */
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);) {
        bool follows_copy = copy.end && mapping.file_offset;
        struct tl_mapped_file *file = mapping.inode && (maps.is_code || follows_copy)
                                          ? tl_mapped_file_find(files, pid, ns, &mapping)
                                          : NULL;
        if (maps.is_code && (!file || tl_is_nameless_memory(file))) {
            if (!copy.end) copy.start = mapping.address;
            copy.end = mapping.address + mapping.size;
            continue;
        }
        const struct tl_module *module = file && follows_copy ? tl_mapped_file_load(file) : NULL;
        if (module && is_copy_of(pid, module, &mapping, maps.is_code, &copy))
            visit(context, &(struct tl_mapping){copy.start, copy.end - copy.start, copy.file_offset,
                                                mapping.device, mapping.inode, mapping.path});
        if (mapping.inode) copy.end = 0;
    }
}
