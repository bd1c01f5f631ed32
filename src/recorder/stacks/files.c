#include "recorder/stacks/files.h"

#include "code/symbols/elf_file.h"
#include "code/symbols/lines.h"
#include "core/base/clock.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "recorder/preload/companions.h"
#include "recorder/system/descriptors.h"
#include "recorder/system/maps.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define DELETED " (deleted)"

uint64_t tl_file_time_ns(struct timespec time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seconds = TL_MAX(TL_MIN(time.tv_sec, now.tv_sec + INT32_MAX), 0) - now.tv_sec;
    int64_t ns = (int64_t)tl_monotonic_ns() + seconds * TL_NS_PER_S + time.tv_nsec - now.tv_nsec;
    return ns > 0 ? (uint64_t)ns : 0;
}

static bool was_written_since(const struct stat *status, uint64_t ns) {
    uint64_t written = tl_file_time_ns(status->st_mtim);
    return written > ns && written <= tl_monotonic_ns() && tl_file_time_ns(status->st_ctim) > ns;
}

static int locate_and_open(uint32_t pid, const struct tl_mapping *mapping, struct stat *status) {
    char *path = tl_mapping_locate(pid, mapping, status);
    int found = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    tl_free(path);
    return found;
}

static int open_mapped(uint32_t pid, const struct tl_mapping *mapping, struct stat *status) {
    int found = locate_and_open(pid, mapping, status);
    /* A path through /proc ends with its process, which may be between the two steps. */
    if (found < 0) found = locate_and_open(pid, mapping, status);
    if (found < 0 || (!fstat(found, status) && status->st_ino == mapping->inode)) return found;
    close(found);
    return -1;
}

/* Every 64-bit process has the same one as we do. */
static int open_vdso(struct stat *status) {
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    int copy = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;
    if (copy < 0) return -1;
    tl_write_all(copy, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
    fstat(copy, status);
    return copy;
}

static char *path_of_descriptor(int descriptor) {
    return tl_format("/proc/self/fd/%d", descriptor);
}

static char *read_build_id(int descriptor) {
    char *path = path_of_descriptor(descriptor);
    struct tl_elf_file elf;
    char *id = tl_elf_open(&elf, path, NULL) ? tl_strdup("") : tl_elf_build_id(&elf);
    tl_elf_close(&elf);
    tl_free(path);
    return id;
}

static void let_go(struct tl_mapped_file *file) {
    if (file->descriptor < 0) return;
    close(file->descriptor);
    file->descriptor = -1;
    file->was_let_go = true;
}

static struct tl_mapped_file *add_file(struct tl_mapped_files *files, struct tl_key key, const char *path,
                                       int descriptor, const struct stat *status) {
    struct tl_mapped_file *file = TL_NEW(struct tl_mapped_file);
    const char *suffix = strstr(path, DELETED);
    file->path =
        tl_strndup(path, suffix && !strcmp(suffix, DELETED) ? (size_t)(suffix - path) : strlen(path));
    file->is_agent = !strcmp(tl_basename(file->path), TL_AGENT_FILE);
    file->descriptor = descriptor;
    file->status = *status;
    file->build_id = read_build_id(descriptor);
    tl_intern_set(&files->by_identity, key, (uintptr_t)file);
    file->is_passing = *path == '/' && files->all.count >= tl_descriptors_for_files();
    TL_PUSH(&files->all, file);
    size_t latest = tl_descriptors_for_files() / 2 + 1;
    if (files->all.count > latest && files->all.items[files->all.count - 1 - latest]->is_passing)
        let_go(files->all.items[files->all.count - 1 - latest]);
    return file;
}

static struct tl_mapped_file *known_file(const struct tl_mapped_files *files, struct tl_key key) {
    return (struct tl_mapped_file *)(uintptr_t)tl_intern_get(&files->by_identity, key);
}

bool tl_file_is_same(const struct stat *before, const struct stat *now) {
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino &&
           before->st_size == now->st_size && before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

struct tl_mapped_file *tl_mapped_file_find(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                                           const struct tl_mapping *mapping) {
    struct tl_key key = {.numbers = {mapping->device, mapping->inode}};
    struct tl_mapped_file *file = known_file(files, key);
    struct stat status = {0};
    if (!mapping->inode)
        return file ? file : add_file(files, key, mapping->path, open_vdso(&status), &status);
    if (file && !fstat(file->descriptor, &status) && tl_file_is_same(&file->status, &status) &&
        !was_written_since(&status, ns))
        return file;
    int descriptor = open_mapped(pid, mapping, &status);
    bool is_sound = descriptor >= 0 && !was_written_since(&status, ns);
    bool is_known = is_sound && file && file->was_let_go && tl_file_is_same(&file->status, &status);
    if (is_sound && !is_known) return add_file(files, key, mapping->path, descriptor, &status);
    if (descriptor >= 0) close(descriptor);
    if (is_known) return file;
    key.texts[0] = tl_key_text(mapping->path);
    file = known_file(files, key);
    return file ? file : add_file(files, key, mapping->path, -1, &status);
}

struct tl_module *tl_mapped_file_load(struct tl_mapped_file *file) {
    if (TL_LIKELY(file->is_loaded)) return file->module;
    file->is_loaded = true;
    if (file->was_let_go) file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0) {
        file->fault = tl_format("%s was replaced or removed while it ran, or cannot be read", file->path);
        return NULL;
    }
    struct tl_error error;
    struct stat now;
    char *path = path_of_descriptor(file->descriptor);
    int result = tl_module_open_as(path, file->path, &file->module, &error);
    tl_free(path);
    if (fstat(file->descriptor, &now) || !tl_file_is_same(&file->status, &now))
        result = TL_FAIL(&error, 1, "%s was overwritten while it ran", file->path);
    if (file->was_let_go) let_go(file);
    if (!result && file->is_passing) {
        tl_module_fetch_debug_file(file->module, &error);
        tl_module_read_sources(file->module);
        tl_module_close_files(file->module);
    }
    if (!result) return file->module;
    tl_module_close(file->module);
    file->module = NULL;
    file->fault = tl_strdup(error.message);
    return NULL;
}

void tl_mapped_files_release(struct tl_mapped_files *files) {
    TL_EACH (item, &files->all) {
        struct tl_mapped_file *file = *item;
        tl_module_close(file->module);
        if (file->descriptor >= 0) close(file->descriptor);
        TL_RELEASE(&file->choices.all);
        tl_map_release(&file->twins_written);
        tl_free(file->path);
        tl_free(file->build_id);
        tl_free(file->fault);
        tl_free(file);
    }
    TL_RELEASE(&files->all);
    tl_intern_release(&files->by_identity);
}
