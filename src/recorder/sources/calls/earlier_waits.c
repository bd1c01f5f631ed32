#include "recorder/sources/calls/earlier_waits.h"

#include "core/base/text.h"
#include "core/protocol/system_calls.h"
#include "recorder/sources/calls/joiner.h"
#include "recorder/system/proc.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBER, FIRST_ARGUMENT, FIELDS = FIRST_ARGUMENT + 6 };
enum { MOST_DESCRIPTORS = 4096 };

/* False if the thread is running, or is blocked outside a system call. */
static bool read_call(const struct tl_task *task, long fields[FIELDS]) {
    char text[256], *at = text;
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/task/%u/syscall", task->pid, task->tid))
        return false;
    for (size_t i = 0; i < FIELDS; i++) {
        char *start = at;
        fields[i] = (long)strtoull(start, &at, 0);
        if (at == start) return false;
    }
    return true;
}

/* Returns its number, which is beyond those that agents give out; or 0. */
static uint64_t describe(struct tl_call_state *state, const struct tl_task *task, int fd, uint64_t number) {
    struct {
        struct tl_description description;
        char link[PATH_MAX];
    } message;
    char *path = tl_format("/proc/%u/task/%u/fd/%d", task->pid, task->tid, fd);
    struct stat status = {.st_mode = S_IFREG};
    ssize_t size = readlink(path, message.link, sizeof message.link);
    /* To stat a file could wait for the very file system that the thread waits for. */
    if (size > 0 && task->state == 'S' && stat(path, &status)) size = -1;
    tl_free(path);
    if (size < 0) return 0;
    if (S_ISSOCK(status.st_mode)) {
        /* The two ends of a Unix connection need no addresses. */
        const sa_family_t unnamed[] = {AF_UNIX, AF_UNIX};
        memcpy(message.link, unnamed, sizeof unnamed);
        size = tl_descriptors_pair_socket(&state->descriptors, status.st_dev, status.st_ino) ? sizeof unnamed
                                                                                             : 0;
    }
    message.description =
        (struct tl_description){status.st_dev, status.st_ino, (uint32_t)fd, .mode = status.st_mode,
                                .own_address_size = sizeof(sa_family_t)};
    struct tl_bytes data = {&message, sizeof message.description + (size_t)size};
    return tl_descriptors_learn(&state->descriptors, task->pid, false, (const uint64_t[]){number, 0}, data)
               ? number
               : 0;
}

static void take_call(struct tl_call_state *state, struct tl_task *task, const long fields[FIELDS],
                      uint64_t number) {
    struct tl_system_call call = tl_call_read((uint64_t)fields[NUMBER], fields + FIRST_ARGUMENT);
    if (!call.op || !tl_call_has_end(call.op) || call.op == TL_CALL_FUTEX_WAKE || !tl_proc_read_task(task))
        return;
    struct tl_sink *sink = state->events.sink;
    tl_sink_lock(sink);
    struct tl_caller_ids ids = {tl_sink_thread(sink, task->pid, task->tid, state->clock.monotonic_ns),
                                tl_sink_process(sink, task->pid, state->clock.monotonic_ns), task->tid,
                                task->pid, task->parent_pid};
    tl_sink_unlock(sink);
    struct tl_calling_thread *thread = tl_caller_for(&state->callers, &ids);
    tl_caller_takes_numbers(&state->callers, thread);
    /* Its deadline is not known. */
    bool polls = call.op == TL_CALL_POLL || call.op == TL_CALL_EPOLL;
    tl_take_begin(
        state, thread,
        (struct tl_open_call){.op = call.op,
                              .flags = call.flags,
                              .value = polls ? UINT32_MAX : call.value,
                              .key = call.fd >= 0 ? describe(state, task, call.fd, number) : call.key,
                              .act = {0, UINT64_MAX, ids.thread, ids.process, 0},
                              .began_earlier = true},
        (struct tl_bytes){0});
}

/* No agent has seen these being made, and they may be closed soon after their first use. */
static void pair_sockets(struct tl_call_state *state, uint32_t pid) {
    int fd = tl_proc_open(pid, "fd", O_RDONLY | O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    const struct dirent *entry = NULL;
    for (unsigned left = MOST_DESCRIPTORS; left && folder && (entry = readdir(folder)); left--) {
        struct stat status;
        char link[sizeof "socket:"] = "";
        /* To stat any other file could wait for its file system. */
        if (readlinkat(fd, entry->d_name, link, sizeof link - 1) > 0 && !strcmp(link, "socket:") &&
            !fstatat(fd, entry->d_name, &status, 0))
            tl_descriptors_pair_socket(&state->descriptors, status.st_dev, status.st_ino);
    }
    if (folder) closedir(folder);
}

void tl_take_earlier_waits(struct tl_call_state *state, uint32_t pid) {
    tl_tasks tasks = {0};
    tl_proc_tree_threads(pid, &tasks);
    uint64_t number = 1U << TL_DESCRIPTOR_BITS;
    TL_EACH (task, &tasks) {
        long fields[FIELDS];
        if (read_call(task, fields)) take_call(state, task, fields, number++);
    }
    TL_EACH (task, &tasks)
        if (task->tid == task->pid) pair_sockets(state, task->pid);
    TL_RELEASE(&tasks);
}
