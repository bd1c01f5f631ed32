#include "recorder/modules/module_file.h"

#include "code/symbols/elf_file.h"
#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static const char DELETED[] = " (deleted)";

static int open_for_reading(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static char *path_of_descriptor(int descriptor) {
    return tl_format("/proc/self/fd/%d", descriptor);
}

/* A wanted device of 0 stands for any. */
static bool is_wanted(const struct stat *status, const struct tl_mapping *wanted) {
    return S_ISREG(status->st_mode) && status->st_ino == wanted->inode &&
           (!wanted->device || status->st_dev == wanted->device);
}

/* The path is checked before it is opened, since opening a device can have effects. The descriptor is checked
 * too, since the path may have changed in between. */
static void try_path(struct tl_module_file *file, const char *path, const struct tl_mapping *wanted) {
    struct stat status;
    if (stat(path, &status) || !is_wanted(&status, wanted)) return;
    int descriptor = open_for_reading(path);
    if (descriptor < 0) {
        file->open_error = errno;
    } else if (fstat(descriptor, &status) || !is_wanted(&status, wanted)) {
        close(descriptor);
    } else {
        *file = (struct tl_module_file){file->path, descriptor, .status = status};
    }
}

bool tl_mapping_is_deleted(const struct tl_mapping *mapping) {
    size_t size = strlen(mapping->path);
    return size >= strlen(DELETED) && !strcmp(mapping->path + size - strlen(DELETED), DELETED);
}

/* The last two paths reach a file that has no name any more; map_files needs privileges.
 */
static struct tl_module_file find(uint32_t pid, const struct tl_mapping *wanted) {
    size_t name_size = strlen(wanted->path) - (tl_mapping_is_deleted(wanted) ? strlen(DELETED) : 0);
    struct tl_module_file file = {.path = tl_strndup(wanted->path, name_size), .descriptor = -1};
    char *ours = tl_strdup(wanted->path), *theirs = tl_format("/proc/%u/root%s", pid, wanted->path);
    /* Without a device, a file under our root might have the same inode by chance, so theirs comes first. */
    char *paths[] = {
        wanted->device ? ours : theirs,
        wanted->device ? theirs : ours,
        tl_format("/proc/%u/exe", pid),
        tl_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, wanted->address,
                  wanted->address + wanted->size),
    };
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        if (file.descriptor < 0) try_path(&file, paths[i], wanted);
        tl_free(paths[i]);
    }
    return file;
}

struct tl_module_file tl_module_file_of_mapping(uint32_t pid, const struct tl_mapping *mapping) {
    struct tl_mapping wanted = *mapping;
    wanted.device = 0; /* overlayfs and btrfs give stat another device than the mapping has */
    return find(pid, &wanted);
}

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

struct tl_module_file tl_module_file_of_path(uint32_t pid, const char *path, uint64_t device,
                                             uint64_t inode) {
    char *name = as_seen_by(pid, path);
    struct tl_module_file file =
        find(pid, &(struct tl_mapping){.device = device, .inode = inode, .path = name});
    tl_free(name);
    return file;
}

struct tl_module_file tl_module_file_of_vdso(void) {
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    struct tl_module_file file = {.path = tl_strdup("[vdso]"),
                                  .descriptor = image ? memfd_create("vdso", MFD_CLOEXEC) : -1};
    if (file.descriptor < 0) return file;
    tl_write_all(file.descriptor, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
    fstat(file.descriptor, &file.status);
    return file;
}

void tl_module_file_release(struct tl_module_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    tl_free(file->path);
    tl_free(file->lasting_path);
    *file = (struct tl_module_file){.descriptor = -1};
}

void tl_module_file_let_go(struct tl_module_file *file) {
    if (file->descriptor < 0) return;
    char *held = path_of_descriptor(file->descriptor), real[PATH_MAX];
    file->lasting_path = tl_strdup(realpath(held, real) ? real : file->path);
    tl_free(held);
    close(file->descriptor);
    file->descriptor = -1;
}

bool tl_module_file_matches(const struct tl_module_file *file, const struct stat *status) {
    const struct stat *before = &file->status;
    return before->st_dev == status->st_dev && before->st_ino == status->st_ino &&
           before->st_size == status->st_size && before->st_mtim.tv_sec == status->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == status->st_mtim.tv_nsec;
}

char *tl_module_file_build_id(const struct tl_module_file *file) {
    char *held = path_of_descriptor(file->descriptor);
    struct tl_elf_file elf;
    char *id = tl_elf_open(&elf, held, NULL) ? tl_strdup("") : tl_elf_build_id(&elf);
    tl_elf_close(&elf);
    tl_free(held);
    return id;
}

int tl_module_file_open(const struct tl_module_file *file, struct tl_module **module,
                        struct tl_error *error) {
    *module = NULL;
    int descriptor = file->lasting_path ? open_for_reading(file->lasting_path) : file->descriptor;
    if (descriptor < 0)
        return TL_FAIL(error, ENOENT, "%s was replaced or removed while it ran, or cannot be read",
                       file->path);
    char *held = path_of_descriptor(descriptor);
    int result = tl_module_open_as(held, file->path, module, error);
    tl_free(held);
    struct stat now;
    if (fstat(descriptor, &now) || !tl_module_file_matches(file, &now)) {
        tl_module_close(*module);
        *module = NULL;
        result = TL_FAIL(error, ESTALE, "%s was overwritten while it ran", file->path);
    }
    if (file->lasting_path) close(descriptor);
    return result;
}
