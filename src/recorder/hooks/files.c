#include "recorder/hooks/files.h"

#include "core/base/text.h"
#include "recorder/stacks/files.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/maps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Some paths mean something else in each process. */
static char *as_seen_by(uint32_t pid, const char *path) {
    static const struct {
        const char *prefix, *folder;
    } relative[] = {{"/proc/self/", ""}, {"/proc/thread-self/", ""}, {"/dev/fd/", "fd/"}};
    for (size_t i = 0; i < TL_COUNT(relative); i++)
        if (tl_starts_with(path, relative[i].prefix))
            return tl_format("/proc/%u/%s%s", pid, relative[i].folder, path + strlen(relative[i].prefix));
    return tl_strdup(path);
}

/* The process may have another root, or the file no name at all. Returns NULL if no path leads to it. */
static char *locate(uint32_t pid, const struct tl_request_module *module, const char *path,
                    struct stat *status) {
    char *candidates[] = {
        as_seen_by(pid, path),
        tl_format("/proc/%u/root%s", pid, path),
        tl_format("/proc/%u/exe", pid),
    };
    return tl_choose_path(candidates, TL_COUNT(candidates), module->device, module->inode, status);
}

/* An upgrade may have replaced the file, or the process changed its directory, so the mapping decides. */
static char *locate_old(uint32_t pid, const struct tl_request_module *module, const char *path,
                        struct stat *status) {
    char *found = NULL;
    bool is_deleted = false;
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);) {
        if (module->old_address - mapping.address >= mapping.size || !mapping.inode ||
            mapping.inode == module->inode)
            continue;
        tl_free(found);
        found = tl_mapping_locate(pid, &mapping, status);
        is_deleted = strstr(mapping.path, " (deleted)");
    }
    return found || is_deleted ? found : locate(pid, module, path, status);
}

static struct tl_hooked_file *open_file(const char *loaded_as, const char *location) {
    struct tl_hooked_file *file = TL_NEW(struct tl_hooked_file);
    file->loaded_as = tl_strdup(loaded_as);
    struct tl_module *module = NULL;
    struct tl_error error = {"its file is gone or out of the recorder's reach"};
    if (location && tl_module_open(location, &module, &error) == 0)
        file->planner = tl_planner_new(module);
    else
        file->fault = tl_strdup(error.message);
    return file;
}

struct tl_hooked_file *tl_hooked_file_find(struct tl_hooked_files *files, uint32_t pid,
                                           const struct tl_request_module *module, const char *path) {
    struct stat status = {0};
    char *location = (module->old_address ? locate_old : locate)(pid, module, path, &status);
    if (!location) status = (struct stat){.st_dev = module->device, .st_ino = module->inode};
    struct tl_key key = {.numbers = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                                     (uint64_t)status.st_ctim.tv_nsec}};
    struct tl_hooked_file *file = (struct tl_hooked_file *)(uintptr_t)tl_intern_get(&files->by_identity, key);
    if (!file) {
        file = open_file(path, location);
        file->status = status;
        char real[PATH_MAX];
        if (file->planner && files->all.count >= tl_descriptors_for_files())
            file->lasting_path = tl_strdup(realpath(location, real) ? real : path);
        tl_intern_set(&files->by_identity, key, (uintptr_t)file);
        TL_PUSH(&files->all, file);
    }
    tl_free(location);
    return file;
}

struct tl_module *tl_hooked_file_reopen(const struct tl_hooked_file *file) {
    struct tl_module *module = NULL;
    struct stat now;
    if (!stat(file->lasting_path, &now) && tl_file_is_same(&file->status, &now))
        tl_module_open(file->lasting_path, &module, NULL);
    return module;
}

void tl_hooked_files_release(struct tl_hooked_files *files) {
    TL_EACH (item, &files->all) {
        struct tl_hooked_file *file = *item;
        if (file->planner) {
            tl_module_close(file->planner->module);
            tl_planner_free(file->planner);
        }
        TL_RELEASE(&file->wishes);
        tl_free(file->lasting_path);
        tl_free(file->loaded_as);
        tl_free(file->fault);
        tl_free(file);
    }
    TL_RELEASE(&files->all);
    tl_intern_release(&files->by_identity);
}
