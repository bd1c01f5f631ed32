#include "recorder/hooks/hooked_files.h"

#include "core/base/text.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/maps.h"

#include <string.h>

/* For a module that was loaded long ago, the mapping decides: an upgrade may have replaced the file at that
 * path, or the process may have changed its directory. */
static struct tl_module_file find_file(uint32_t pid, const struct tl_request_module *module,
                                       const char *path) {
    struct tl_module_file mapped = {.descriptor = -1};
    bool is_deleted = false;
    struct tl_maps maps = module->old_address ? tl_maps_open(pid) : (struct tl_maps){0};
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);) {
        if (module->old_address - mapping.address >= mapping.size || !mapping.inode ||
            mapping.inode == module->inode)
            continue;
        tl_module_file_release(&mapped);
        mapped = tl_module_file_of_mapping(pid, &mapping);
        is_deleted = tl_mapping_is_deleted(&mapping);
    }
    if (mapped.descriptor >= 0 || mapped.open_error || is_deleted) return mapped;
    tl_module_file_release(&mapped);
    return tl_module_file_of_path(pid, path, module->device, module->inode);
}

/* Takes over `disk`. */
static struct tl_hooked_file *open_file(const char *loaded_as, struct tl_module_file disk) {
    struct tl_hooked_file *file = TL_NEW(struct tl_hooked_file);
    *file = (struct tl_hooked_file){.loaded_as = tl_strdup(loaded_as), .disk = disk};
    struct tl_module *module = NULL;
    struct tl_error error = {"its file is gone or out of the recorder's reach"};
    if (disk.open_error) tl_describe(&error, "cannot read %s: %s", disk.path, strerror(disk.open_error));
    if (disk.descriptor >= 0 && !tl_module_file_open(&disk, &module, &error))
        file->planner = tl_planner_new(module);
    else
        file->fault = tl_strdup(error.message);
    tl_module_file_let_go(&file->disk); /* the module has a descriptor of its own */
    return file;
}

struct tl_hooked_file *tl_hooked_file_find(struct tl_hooked_files *files, uint32_t pid,
                                           const struct tl_request_module *module, const char *path) {
    struct tl_module_file disk = find_file(pid, module, path);
    struct stat status =
        disk.descriptor >= 0 ? disk.status : (struct stat){.st_dev = module->device, .st_ino = module->inode};
    struct tl_key key = {.numbers = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                                     (uint64_t)status.st_ctim.tv_nsec}};
    struct tl_hooked_file *file = (struct tl_hooked_file *)(uintptr_t)tl_intern_get(&files->by_identity, key);
    if (file) {
        tl_module_file_release(&disk);
        return file;
    }
    file = open_file(path, disk);
    file->is_held_briefly = file->planner && files->all.count >= tl_descriptors_for_files();
    tl_intern_set(&files->by_identity, key, (uintptr_t)file);
    TL_PUSH(&files->all, file);
    return file;
}

void tl_hooked_files_release(struct tl_hooked_files *files) {
    TL_EACH (item, &files->all) {
        struct tl_hooked_file *file = *item;
        if (file->planner) {
            tl_module_close(file->planner->module);
            tl_planner_free(file->planner);
        }
        TL_RELEASE(&file->wishes);
        tl_module_file_release(&file->disk);
        tl_free(file->loaded_as);
        tl_free(file->fault);
        tl_free(file);
    }
    TL_RELEASE(&files->all);
    tl_intern_release(&files->by_identity);
}
