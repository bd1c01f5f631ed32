#include "recorder/stacks/mapped_files.h"

#include "code/symbols/functions.h"
#include "code/symbols/lines.h"
#include "code/symbols/unwind_info.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "recorder/preload/guest_libraries.h"
#include "recorder/system/descriptors.h"

#include <unistd.h>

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

/* Takes over `disk`. */
static struct tl_mapped_file *add_file(struct tl_mapped_files *files, struct tl_key key,
                                       struct tl_module_file disk) {
    struct tl_mapped_file *file = TL_NEW(struct tl_mapped_file);
    file->files = files;
    file->disk = disk;
    file->is_agent = !strcmp(tl_basename(disk.path), TL_AGENT_FILE);
    file->build_id = tl_module_file_build_id(&disk);
    tl_intern_set(&files->by_identity, key, (uintptr_t)file);
    file->is_held_briefly = *disk.path == '/' && files->all.count >= tl_descriptors_for_files();
    TL_PUSH(&files->all, file);
    size_t latest = tl_descriptors_for_files() / 2 + 1;
    struct tl_mapped_file *older =
        files->all.count > latest ? files->all.items[files->all.count - 1 - latest] : NULL;
    if (older && older->is_held_briefly) tl_module_file_let_go(&older->disk);
    return file;
}

static struct tl_mapped_file *known_file(const struct tl_mapped_files *files, struct tl_key key) {
    return (struct tl_mapped_file *)(uintptr_t)tl_intern_get(&files->by_identity, key);
}

static struct tl_mapped_file *find(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                                   const struct tl_mapping *mapping) {
    struct tl_key key = {.numbers = {mapping->device, mapping->inode}};
    struct tl_mapped_file *file = known_file(files, key);
    if (!mapping->inode) return file ? file : add_file(files, key, tl_module_file_of_vdso());
    struct stat status;
    if (file && !fstat(file->disk.descriptor, &status) && tl_module_file_matches(&file->disk, &status) &&
        !was_written_since(&status, ns))
        return file;

    struct tl_module_file disk = tl_module_file_of_mapping(pid, mapping);
    if (disk.descriptor >= 0 && was_written_since(&disk.status, ns)) {
        close(disk.descriptor); /* it no longer holds the code that was mapped */
        disk.descriptor = -1;
    }
    if (disk.descriptor < 0) {
        /* A file that cannot be read gets one entry for each of its names. */
        key.texts[0] = tl_key_text(mapping->path);
        file = known_file(files, key);
    } else if (file && !(file->disk.lasting_path && tl_module_file_matches(&file->disk, &disk.status))) {
        file = NULL;
    }
    if (!file) return add_file(files, key, disk);
    tl_module_file_release(&disk);
    return file;
}

struct tl_mapped_file *tl_mapped_file_find(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                                           const struct tl_mapping *mapping) {
    pthread_mutex_lock(&files->finding);
    struct tl_mapped_file *file = find(files, pid, ns, mapping);
    pthread_mutex_unlock(&files->finding);
    return file;
}

static void load(struct tl_mapped_file *file) {
    struct tl_error error;
    if (tl_module_file_open(&file->disk, &file->module, &error)) {
        file->fault = tl_strdup(error.message);
        return;
    }
    if (file->is_held_briefly) {
        tl_module_fetch_debug_file(file->module, &error);
        tl_module_read_sources(file->module);
        tl_module_close_files(file->module);
    }
    /* A module reads its parts on demand. The unwinder uses these without a lock, so they are read now. */
    tl_module_eh_frame(file->module);
    if (file->is_agent) tl_module_functions(file->module);
}

struct tl_module *tl_mapped_file_load(struct tl_mapped_file *file) {
    if (TL_LIKELY(file->is_loaded)) return file->module;
    pthread_mutex_lock(&file->files->finding);
    if (!file->is_loaded) load(file);
    file->is_loaded = true;
    pthread_mutex_unlock(&file->files->finding);
    return file->module;
}

struct tl_mapped_files *tl_mapped_files_new(void) {
    struct tl_mapped_files *files = TL_NEW(struct tl_mapped_files);
    pthread_mutex_init(&files->finding, NULL);
    pthread_mutex_init(&files->naming, NULL);
    return files;
}

void tl_mapped_files_free(struct tl_mapped_files *files) {
    TL_EACH (item, &files->all) {
        struct tl_mapped_file *file = *item;
        tl_module_close(file->module);
        tl_module_file_release(&file->disk);
        TL_RELEASE(&file->choices.all);
        tl_map_release(&file->twins_written);
        tl_free(file->build_id);
        tl_free(file->fault);
        tl_free(file);
    }
    TL_RELEASE(&files->all);
    tl_intern_release(&files->by_identity);
    pthread_mutex_destroy(&files->finding);
    pthread_mutex_destroy(&files->naming);
    tl_free(files);
}
