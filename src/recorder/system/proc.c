#include "recorder/system/proc.h"

#include "recorder/system/descriptors.h"
#include "recorder/system/sandbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { KEPT_PER_FILE = 4, HIGHEST_KEPT = 256, PATH_SIZE = 96, FIRST_NUMERIC_FIELD = 4 };

bool tl_proc_read(struct tl_proc_file *file, char *text, size_t capacity, const char *path_format, ...) {
    int fd = file ? file->kept - 1 : -1;
    if (fd < 0) {
        char path[PATH_MAX];
        va_list arguments;
        va_start(arguments, path_format);
        vsnprintf(path, sizeof path, path_format, arguments);
        va_end(arguments);
        fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t size = fd < 0 ? 0 : pread(fd, text, capacity - 1, 0);
    text[TL_MAX(size, 0)] = '\0';
    if (file && (file->kept || (fd < HIGHEST_KEPT && fd < KEPT_PER_FILE * (int)tl_descriptors_for_files())))
        file->kept = fd + 1;
    else if (fd >= 0)
        close(fd);
    return size > 0;
}

void tl_proc_close(struct tl_proc_file *file) {
    if (file->kept) close(file->kept - 1);
    file->kept = 0;
}

int64_t tl_proc_labelled(const char *text, const char *label) {
    for (const char *at = text; (at = strstr(at, label)); at++)
        if (at == text || at[-1] == '\n') return strtoll(at + strlen(label), NULL, 10);
    return 0;
}

void tl_proc_numbers(const char *text, int64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = strtoll(text, &end, 10);
        text = end;
    }
}

bool tl_proc_parse_stat(const char *text, struct tl_proc_stat *stat) {
    /* The name before it may hold anything. */
    const char *end = strrchr(text, ')');
    if (!end || !end[1] || !end[2]) return false;
    stat->state = end[2];
    tl_proc_numbers(end + 3, stat->fields + FIRST_NUMERIC_FIELD,
                    TL_COUNT(stat->fields) - FIRST_NUMERIC_FIELD);
    return true;
}

const char *tl_proc_cut_name(char *text) {
    char *start = strchr(text, '('), *end = start ? strrchr(start, ')') : NULL;
    if (!end) return "";
    *end = '\0';
    return start + 1;
}

bool tl_proc_read_stat(struct tl_proc_file *file, uint32_t pid, struct tl_proc_stat *stat) {
    char text[1024];
    return tl_proc_read(file, text, sizeof text, "/proc/%u/stat", pid) && tl_proc_parse_stat(text, stat);
}

bool tl_proc_read_thread_stat(uint32_t pid, uint32_t tid, struct tl_proc_stat *stat) {
    char text[1024];
    return tl_proc_read(NULL, text, sizeof text, "/proc/%u/task/%u/stat", pid, tid) &&
           tl_proc_parse_stat(text, stat);
}

/* The text ends as in "0.25 3/162 10888". */
struct tl_proc_load tl_proc_parse_load(const char *text) {
    const char *slash = strchr(text, '/');
    const char *space = slash ? memrchr(text, ' ', (size_t)(slash - text)) : NULL;
    if (!space) return (struct tl_proc_load){0};
    int64_t after[2];
    tl_proc_numbers(slash + 1, after, TL_COUNT(after));
    return (struct tl_proc_load){(int32_t)strtol(space, NULL, 10), (uint32_t)after[1]};
}

static void list_numbers(const char *path, tl_task_ids *numbers) {
    DIR *directory = opendir(path);
    if (!directory) return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        uint32_t number = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (number) TL_PUSH(numbers, number);
    }
    closedir(directory);
}

void tl_proc_processes(tl_task_ids *pids) {
    list_numbers("/proc", pids);
}

void tl_proc_threads(uint32_t pid, tl_task_ids *tids) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%u/task", pid);
    list_numbers(path, tids);
}

void tl_proc_children(uint32_t pid, uint32_t tid, tl_task_ids *pids) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%u/task/%u/children", pid, tid);
    FILE *list = fopen(path, "re");
    if (!list) return;
    for (char word[16]; fscanf(list, "%15s", word) == 1;) TL_PUSH(pids, (uint32_t)strtoul(word, NULL, 10));
    fclose(list);
}

uint32_t tl_proc_live_thread(uint32_t pid) {
    struct tl_task first = {.pid = pid, .tid = pid};
    if (!tl_proc_read_task(&first) || first.state != 'Z') return pid;
    tl_task_ids tids = {0};
    tl_proc_threads(pid, &tids);
    uint32_t tid = tids.count > 1 ? tids.items[1] : pid;
    TL_RELEASE(&tids);
    return tid;
}

bool tl_proc_is_alive(uint32_t pid) {
    struct tl_task task = {.pid = pid, .tid = tl_proc_live_thread(pid)};
    return tl_proc_read_task(&task) && !strchr("ZX", task.state);
}

int tl_proc_open(uint32_t pid, const char *name, int flags) {
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
    return open(path, flags | O_CLOEXEC);
}

void tl_proc_tree_threads(uint32_t pid, tl_tasks *tasks) {
    tl_task_ids pids = {0}, tids = {0};
    uint32_t ourselves = (uint32_t)getpid();
    TL_PUSH(&pids, pid);
    for (size_t i = 0; i < pids.count; i++) {
        tids.count = 0;
        if (pids.items[i] != ourselves) tl_proc_threads(pids.items[i], &tids);
        TL_EACH (tid, &tids) tl_proc_children(pids.items[i], *tid, &pids);
    }
    /* Afresh, since looking for children takes long enough for threads to come and go. */
    TL_EACH (process, &pids) {
        tids.count = 0;
        if (*process != ourselves) tl_proc_threads(*process, &tids);
        TL_EACH (tid, &tids) TL_PUSH(tasks, (struct tl_task){.pid = *process, .tid = *tid});
    }
    TL_RELEASE(&pids);
    TL_RELEASE(&tids);
}

bool tl_proc_read_task(struct tl_task *task) {
    struct tl_proc_stat stat;
    if (!tl_proc_read_thread_stat(task->pid, task->tid, &stat)) return false;
    task->parent_pid = (uint32_t)stat.fields[TL_STAT_PARENT];
    task->state = stat.state;
    task->cpu_ticks = stat.fields[TL_STAT_USER_TIME] + stat.fields[TL_STAT_SYSTEM_TIME];
    return true;
}

ssize_t tl_proc_copy(uint32_t tid, uint64_t address, void *to, size_t size) {
    if (tl_sandbox_kills(TL_FOR_COPYING)) return -EPERM;
    ssize_t done = process_vm_readv((pid_t)tid, &(struct iovec){to, size}, 1,
                                    &(struct iovec){(void *)(uintptr_t)address, size}, 1, 0);
    return done < 0 ? -errno : done;
}
