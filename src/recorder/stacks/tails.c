#include "recorder/stacks/tails.h"

#include "core/base/array.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "recorder/stacks/files.h"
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

struct tl_tail {
    struct tl_tails *tails;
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

    /* The reader's. */
    growths taken;
    size_t next; /* in `taken` */
    off_t offset;
};

struct tl_tails {
    pthread_mutex_t lock; /* taken last */
    TL_ARRAY(struct tl_tail *) open;
    struct tl_poller poller;
};

/* One that is older than the process was left by another with the same pid. */
static void open_if_written(struct tl_tail *tail) {
    struct stat status;
    if (fstatat(tail->folder, tail->name, &status, AT_SYMLINK_NOFOLLOW) ||
        tl_file_time_ns(status.st_mtim) + FILE_CLOCK_STEP_NS < tail->born_ns)
        return;
    if (!S_ISREG(status.st_mode) || (status.st_uid != tail->user && status.st_uid != geteuid())) {
        tail->fault = "is not a regular file of the program's user";
        return;
    }
    tail->descriptor = openat(tail->folder, tail->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (tail->descriptor < 0) tail->fault = "cannot be read";
}

static void look(struct tl_tail *tail) {
    uint64_t start_ns = tl_monotonic_ns();
    if (tail->descriptor < 0 && !tail->fault) open_if_written(tail);
    struct stat status;
    if (tail->descriptor >= 0 && !fstat(tail->descriptor, &status) && status.st_size > tail->size) {
        tail->size = status.st_size;
        TL_PUSH(&tail->seen, (struct growth){tail->size, {tail->looked_ns, tl_monotonic_ns()}});
    }
    tail->looked_ns = start_ns;
}

static size_t look_at_all(void *context) {
    struct tl_tails *tails = context;
    pthread_mutex_lock(&tails->lock);
    size_t count = tails->open.count;
    TL_EACH (tail, &tails->open) look(*tail);
    pthread_mutex_unlock(&tails->lock);
    return count;
}

struct tl_tails *tl_tails_new(void) {
    struct tl_tails *tails = TL_NEW(struct tl_tails);
    pthread_mutex_init(&tails->lock, NULL);
    tails->poller = (struct tl_poller){.poll = look_at_all, .context = tails};
    return tails;
}

void tl_tails_free(struct tl_tails *tails) {
    tl_poller_stop(&tails->poller);
    TL_RELEASE(&tails->open);
    pthread_mutex_destroy(&tails->lock);
    tl_free(tails);
}

static void find_folder(struct tl_tail *tail, uint32_t pid, const char *path) {
    char *root = tl_format("/proc/%u", pid), *own = tl_strndup(path, (size_t)(tl_basename(path) - path));
    char *theirs = tl_format("%s/root%s", root, own);
    struct stat status;
    tail->user = stat(root, &status) ? geteuid() : status.st_uid;
    tail->folder = open(theirs, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (tail->folder < 0) tail->folder = open(own, O_PATH | O_DIRECTORY | O_CLOEXEC);
    tl_free(root);
    tl_free(own);
    tl_free(theirs);
}

struct tl_tail *tl_tail_open(struct tl_tails *tails, uint32_t pid, uint64_t born_ns, const char *path) {
    struct tl_tail *tail = TL_NEW(struct tl_tail);
    *tail = (struct tl_tail){tails, tl_strdup(tl_basename(path)), .born_ns = born_ns, .descriptor = -1};
    find_folder(tail, pid, path);
    look(tail);
    pthread_mutex_lock(&tails->lock);
    TL_PUSH(&tails->open, tail);
    tl_poller_ensure_started(&tails->poller);
    pthread_mutex_unlock(&tails->lock);
    return tail;
}

const char *tl_tail_catch_up(struct tl_tail *tail) {
    pthread_mutex_lock(&tail->tails->lock);
    look(tail);
    TL_EACH (growth, &tail->seen) TL_PUSH(&tail->taken, *growth);
    tail->seen.count = 0;
    const char *fault = tail->fault;
    pthread_mutex_unlock(&tail->tails->lock);
    return fault;
}

bool tl_tail_read(struct tl_tail *tail, struct tl_buffer *bytes, struct tl_arrival *arrival) {
    for (; tail->next < tail->taken.count; tail->next++) {
        struct growth growth = tail->taken.items[tail->next];
        size_t wanted = (size_t)TL_MIN(growth.size - tail->offset, BLOCK);
        ssize_t got = wanted ? read(tail->descriptor, tl_buffer_reserve(bytes, wanted), wanted) : 0;
        if (got <= 0) continue;
        tail->offset += got;
        bytes->size += (size_t)got;
        *arrival = growth.arrival;
        return true;
    }
    tail->next = tail->taken.count = 0;
    return false;
}

void tl_tail_close(struct tl_tail *tail) {
    struct tl_tails *tails = tail->tails;
    pthread_mutex_lock(&tails->lock);
    TL_EACH (other, &tails->open)
        if (*other == tail) *other = TL_LAST(&tails->open);
    tails->open.count--;
    pthread_mutex_unlock(&tails->lock);
    if (tail->descriptor >= 0) close(tail->descriptor);
    if (tail->folder >= 0) close(tail->folder);
    TL_RELEASE(&tail->seen);
    TL_RELEASE(&tail->taken);
    tl_free(tail->name);
    tl_free(tail);
}
