#include "output/view/snapshot.h"

#include "core/base/text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct kept {
    const struct tl_memo *memo;
    pthread_mutex_t making;
    void *made;
};

struct tl_snapshot {
    struct tl_capture *capture;
    uint64_t version;
    atomic_uint holders;
    bool is_borrowed;
    pthread_mutex_t lock; /* Guards `memos`. It is never held together with a memo's `making`. */
    TL_ARRAY(struct kept *) memos;
};

struct tl_watched_file {
    char *path;
    pthread_mutex_t lock;
    struct stat seen;
    struct tl_snapshot *latest;
};

static void replace_latest(struct tl_watched_file *file, struct tl_capture *capture, bool is_borrowed) {
    struct tl_snapshot *snapshot = TL_NEW(struct tl_snapshot);
    *snapshot = (struct tl_snapshot){capture, file->latest ? file->latest->version + 1 : 1, 1, is_borrowed,
                                     .lock = PTHREAD_MUTEX_INITIALIZER};
    tl_snapshot_release(file->latest);
    file->latest = snapshot;
}

static int open_anew(struct tl_watched_file *file, struct tl_error *error) {
    stat(file->path, &file->seen); /* before reading, so that a change meanwhile shows next time */
    struct tl_capture *capture = NULL;
    int result = tl_capture_open(file->path, &capture, error);
    if (!result) replace_latest(file, capture, false);
    return result;
}

static bool has_changed(const struct tl_watched_file *file) {
    if (file->latest && file->latest->is_borrowed) return false;
    const struct stat *before = &file->seen;
    struct stat now;
    return !stat(file->path, &now) && S_ISREG(now.st_mode) &&
           (now.st_ino != before->st_ino || now.st_size != before->st_size ||
            now.st_mtim.tv_sec != before->st_mtim.tv_sec || now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

struct tl_watched_file *tl_watched_file_await(const char *path) {
    struct tl_watched_file *file = TL_NEW(struct tl_watched_file);
    *file = (struct tl_watched_file){tl_strdup(path), .lock = PTHREAD_MUTEX_INITIALIZER};
    stat(path, &file->seen);
    return file;
}

struct tl_watched_file *tl_watched_file_borrow(const char *name, struct tl_capture *capture) {
    struct tl_watched_file *file = tl_watched_file_await(name);
    replace_latest(file, capture, true);
    return file;
}

int tl_watched_file_open(const char *path, struct tl_watched_file **file, struct tl_error *error) {
    struct tl_watched_file *made = tl_watched_file_await(path);
    int result = open_anew(made, error);
    if (result) tl_watched_file_close(made);
    *file = result ? NULL : made;
    return result;
}

void tl_watched_file_close(struct tl_watched_file *file) {
    if (!file) return;
    tl_snapshot_release(file->latest);
    tl_free(file->path);
    tl_free(file);
}

const char *tl_watched_file_path(const struct tl_watched_file *file) {
    return file->path;
}

struct tl_snapshot *tl_snapshot_take(struct tl_watched_file *file, bool refresh) {
    pthread_mutex_lock(&file->lock);
    if (refresh && has_changed(file)) open_anew(file, NULL);
    struct tl_snapshot *snapshot = file->latest;
    if (snapshot) snapshot->holders++;
    pthread_mutex_unlock(&file->lock);
    return snapshot;
}

void tl_snapshot_release(struct tl_snapshot *snapshot) {
    if (!snapshot || --snapshot->holders) return;
    TL_EACH (kept, &snapshot->memos) {
        (*kept)->memo->free((*kept)->made);
        tl_free(*kept);
    }
    TL_RELEASE(&snapshot->memos);
    if (!snapshot->is_borrowed) tl_capture_close(snapshot->capture);
    tl_free(snapshot);
}

const struct tl_capture *tl_snapshot_capture(const struct tl_snapshot *snapshot) {
    return snapshot->capture;
}

uint64_t tl_snapshot_version(const struct tl_snapshot *snapshot) {
    return snapshot->version;
}

static struct kept *place_of(struct tl_snapshot *snapshot, const struct tl_memo *memo) {
    TL_EACH (kept, &snapshot->memos)
        if ((*kept)->memo == memo) return *kept;
    struct kept *added = TL_NEW(struct kept);
    *added = (struct kept){memo, .making = PTHREAD_MUTEX_INITIALIZER};
    TL_PUSH(&snapshot->memos, added);
    return added;
}

void *tl_snapshot_memo(struct tl_snapshot *snapshot, const struct tl_memo *memo) {
    pthread_mutex_lock(&snapshot->lock);
    struct kept *kept = place_of(snapshot, memo);
    pthread_mutex_unlock(&snapshot->lock);
    pthread_mutex_lock(&kept->making);
    if (!kept->made) kept->made = memo->make(snapshot->capture);
    pthread_mutex_unlock(&kept->making);
    return kept->made;
}
