#include "recorder/stacks/growing_files.h"

#include "core/base/array.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "recorder/stacks/mapped_files.h"
#include "recorder/system/poller.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK = 1 << 16, FILE_CLOCK_STEP_NS = 20 * TL_NS_PER_MS };

struct growth {
    off_t size;
    struct tl_arrival arrival;
};

typedef TL_ARRAY(struct growth) growths;

struct tl_growing_file {
    struct tl_growing_files *files;
    char *name;
    int folder; /* or -1 */
    uid_t user;
    uint64_t born_ns;

    /* Under the lock. */
    int descriptor; /* -1 until the file is there */
    const char *fault;
    off_t size;
    uint64_t looked_ns;
    growths seen;

    /* Only the thread that reads the file uses these. */
    growths taken;
    size_t next; /* in `taken` */
    off_t offset;
};

struct tl_growing_files {
    /* Lock order: taken with no other. */
    pthread_mutex_t lock;
    TL_ARRAY(struct tl_growing_file *) open;
    struct tl_poller poller;
};

/* A file that is older than the process was left by another with the same pid. */
static void open_if_written(struct tl_growing_file *file) {
    struct stat status;
    if (fstatat(file->folder, file->name, &status, AT_SYMLINK_NOFOLLOW) ||
        tl_file_time_ns(status.st_mtim) + FILE_CLOCK_STEP_NS < file->born_ns)
        return;
    if (!S_ISREG(status.st_mode) || (status.st_uid != file->user && status.st_uid != geteuid())) {
        file->fault = "is not a regular file of the program's user";
        return;
    }
    file->descriptor = openat(file->folder, file->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file->descriptor < 0) file->fault = "cannot be read";
}

static void look(struct tl_growing_file *file) {
    uint64_t start_ns = tl_monotonic_ns();
    if (file->descriptor < 0 && !file->fault) open_if_written(file);
    struct stat status;
    if (file->descriptor >= 0 && !fstat(file->descriptor, &status) && status.st_size > file->size) {
        file->size = status.st_size;
        TL_PUSH(&file->seen, (struct growth){file->size, {file->looked_ns, tl_monotonic_ns()}});
    }
    file->looked_ns = start_ns;
}

static size_t look_at_all(void *context) {
    struct tl_growing_files *files = context;
    pthread_mutex_lock(&files->lock);
    size_t count = files->open.count;
    TL_EACH (file, &files->open) look(*file);
    pthread_mutex_unlock(&files->lock);
    return count;
}

struct tl_growing_files *tl_growing_files_new(void) {
    struct tl_growing_files *files = TL_NEW(struct tl_growing_files);
    pthread_mutex_init(&files->lock, NULL);
    files->poller = (struct tl_poller){.poll = look_at_all, .context = files};
    return files;
}

void tl_growing_files_free(struct tl_growing_files *files) {
    tl_poller_stop(&files->poller);
    TL_RELEASE(&files->open);
    pthread_mutex_destroy(&files->lock);
    tl_free(files);
}

static void find_folder(struct tl_growing_file *file, uint32_t pid, const char *path) {
    char *root = tl_format("/proc/%u", pid), *own = tl_strndup(path, (size_t)(tl_basename(path) - path));
    char *theirs = tl_format("%s/root%s", root, own);
    struct stat status;
    file->user = stat(root, &status) ? geteuid() : status.st_uid;
    file->folder = open(theirs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (file->folder < 0) file->folder = open(own, O_PATH | O_DIRECTORY | O_CLOEXEC);
    tl_free(root);
    tl_free(own);
    tl_free(theirs);
}

struct tl_growing_file *tl_growing_file_open(struct tl_growing_files *files, uint32_t pid, uint64_t born_ns,
                                             const char *path) {
    struct tl_growing_file *file = TL_NEW(struct tl_growing_file);
    *file =
        (struct tl_growing_file){files, tl_strdup(tl_basename(path)), .born_ns = born_ns, .descriptor = -1};
    find_folder(file, pid, path);
    look(file);
    pthread_mutex_lock(&files->lock);
    TL_PUSH(&files->open, file);
    tl_poller_ensure_started(&files->poller);
    pthread_mutex_unlock(&files->lock);
    return file;
}

const char *tl_growing_file_catch_up(struct tl_growing_file *file) {
    pthread_mutex_lock(&file->files->lock);
    look(file);
    TL_EACH (growth, &file->seen) TL_PUSH(&file->taken, *growth);
    file->seen.count = 0;
    const char *fault = file->fault;
    pthread_mutex_unlock(&file->files->lock);
    return fault;
}

bool tl_growing_file_read(struct tl_growing_file *file, struct tl_buffer *bytes, struct tl_arrival *arrival) {
    for (; file->next < file->taken.count; file->next++) {
        struct growth growth = file->taken.items[file->next];
        size_t wanted = (size_t)TL_MIN(growth.size - file->offset, BLOCK);
        ssize_t got = wanted ? read(file->descriptor, tl_buffer_reserve(bytes, wanted), wanted) : 0;
        if (got <= 0) continue;
        file->offset += got;
        bytes->size += (size_t)got;
        *arrival = growth.arrival;
        return true;
    }
    file->next = file->taken.count = 0;
    return false;
}

void tl_growing_file_close(struct tl_growing_file *file) {
    struct tl_growing_files *files = file->files;
    pthread_mutex_lock(&files->lock);
    TL_EACH (other, &files->open)
        if (*other == file) *other = TL_LAST(&files->open);
    files->open.count--;
    pthread_mutex_unlock(&files->lock);
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->folder >= 0) close(file->folder);
    TL_RELEASE(&file->seen);
    TL_RELEASE(&file->taken);
    tl_free(file->name);
    tl_free(file);
}
