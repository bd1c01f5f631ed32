#include "recorder/attach/target.h"

#include "core/base/text.h"
#include "recorder/system/thread_name.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { FLAGS_FIELD = 9, THREADS_FIELD = 20, KERNEL_THREAD = 0x00200000, STATUS_SIZE = 16384 };

static bool read_stat(struct tl_target *target, struct tl_proc_stat *stat) {
    char text[1024];
    return tl_proc_read(&target->stat, text, sizeof text, "/proc/%u/stat", target->pid) &&
           tl_proc_parse_stat(text, stat);
}

/* The first thread may end before the others. */
static bool is_zombie(const struct tl_proc_stat *stat) {
    return strchr("ZX", stat->state) && stat->fields[THREADS_FIELD] <= 1;
}

static int check_kind(struct tl_target *target, struct tl_error *error) {
    uint32_t pid = target->pid;
    char status[STATUS_SIZE];
    struct tl_proc_stat stat;
    if (!read_stat(target, &stat) || !tl_proc_read(NULL, status, sizeof status, "/proc/%u/status", pid))
        return TL_FAIL(error, ESRCH, "there is no process %u", pid);
    tl_read_thread_name(pid, pid, target->name);
    uint32_t group = (uint32_t)tl_proc_labelled(status, "Tgid:");
    if (group == (uint32_t)getpid()) return TL_FAIL(error, EINVAL, "process %u is this recorder itself", pid);
    if (group != pid)
        return TL_FAIL(error, EINVAL, "%u is a thread of process %u; use -p %u", pid, group, group);
    if (stat.fields[FLAGS_FIELD] & KERNEL_THREAD)
        return TL_FAIL(error, EINVAL, "%u (%s) is a kernel thread, which only --all samples", pid,
                       target->name);
    if (is_zombie(&stat))
        return TL_FAIL(error, ESRCH,
                       "process %u (%s) has ended, and is a zombie until its parent waits for it", pid,
                       target->name);
    int64_t users[2] = {0};
    const char *line = strstr(status, "\nUid:");
    if (line) tl_proc_numbers(line + strlen("\nUid:"), users, TL_COUNT(users));
    target->user = (uid_t)users[1];
    target->tracer = (uint32_t)tl_proc_labelled(status, "TracerPid:");
    target->is_stopped = stat.state == 'T';
    return 0;
}

static int refuse_access(const struct tl_target *target, struct tl_error *error) {
    if (target->user == geteuid())
        return TL_FAIL(error, EPERM,
                       "no permission for process %u (%s), which is setuid, has capabilities or has made "
                       "itself undumpable; that needs CAP_SYS_PTRACE, as sudo gives",
                       target->pid, target->name);
    const struct passwd *owner = getpwuid(target->user);
    return TL_FAIL(error, EPERM,
                   "no permission for process %u (%s), which belongs to %s (uid %u); record as that user, or "
                   "with CAP_SYS_PTRACE, as sudo gives",
                   target->pid, target->name, owner ? owner->pw_name : "another user", target->user);
}

static bool is_32_bit(const struct tl_target *target) {
    char ident[EI_NIDENT] = "";
    tl_proc_read(NULL, ident, sizeof ident, "/proc/%u/exe", tl_proc_live_thread(target->pid));
    return !memcmp(ident, ELFMAG, SELFMAG) && ident[EI_CLASS] == ELFCLASS32;
}

static void read_command(struct tl_target *target) {
    int fd = tl_proc_open(tl_proc_live_thread(target->pid), "cmdline", O_RDONLY);
    FILE *words = fd < 0 ? NULL : fdopen(fd, "r");
    char *word = NULL;
    for (size_t room = 0; words && getdelim(&word, &room, '\0', words) > 0;)
        TL_PUSH(&target->command, tl_strdup(word));
    free(word);
    if (words) fclose(words);
    /* A program that sets its title leaves padding. */
    while (target->command.count && !*TL_LAST(&target->command))
        tl_free(target->command.items[--target->command.count]);
    if (!target->command.count) TL_PUSH(&target->command, tl_strdup(target->name));
    TL_PUSH(&target->command, NULL);
}

static int open_maps(const struct tl_target *target) {
    return tl_proc_open(tl_proc_live_thread(target->pid), "maps", O_RDONLY);
}

int tl_target_open(struct tl_target *target, uint32_t pid, struct tl_error *error) {
    *target = (struct tl_target){.pid = pid, .claim = -1, .maps = -1};
    int result = check_kind(target, error);
    if (result) return result;
    target->maps = open_maps(target);
    if (target->maps < 0 && (errno == EACCES || errno == EPERM)) return refuse_access(target, error);
    if (target->maps < 0) return TL_FAIL(error, ESRCH, "process %u (%s) has ended", pid, target->name);
    if (is_32_bit(target))
        return TL_FAIL(error, ENOEXEC, "process %u (%s) is 32-bit, and only 64-bit ones can be recorded", pid,
                       target->name);
    target->claim = tl_proc_open(pid, "maps", O_RDONLY);
    if (flock(target->claim, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        return TL_FAIL(error, EBUSY, "another tickline is already attached to process %u (%s)", pid,
                       target->name);
    read_command(target);
    return 0;
}

int tl_target_check_running(const struct tl_target *target, struct tl_error *error) {
    if (target->is_stopped)
        return TL_FAIL(error, EBUSY, "process %u (%s) is stopped, and must run to be hooked; kill -CONT %u",
                       target->pid, target->name, target->pid);
    return 0;
}

void tl_target_close(struct tl_target *target) {
    TL_EACH (word, &target->command) tl_free(*word);
    TL_RELEASE(&target->command);
    tl_proc_close(&target->stat);
    if (target->claim >= 0) close(target->claim);
    if (target->maps >= 0) close(target->maps);
}

enum tl_target_news tl_target_poll(struct tl_target *target) {
    char letter = 0;
    ssize_t size = pread(target->maps, &letter, 1, 0);
    if (size > 0) return TL_TARGET_GOES_ON;
    struct tl_proc_stat stat;
    if (!read_stat(target, &stat) || is_zombie(&stat)) return TL_TARGET_ENDED;
    int maps = open_maps(target);
    if (maps < 0 || pread(maps, &letter, 1, 0) <= 0) { /* it is on its way out */
        if (maps >= 0) close(maps);
        return TL_TARGET_GOES_ON;
    }
    close(target->maps);
    target->maps = maps;
    if (size < 0) return TL_TARGET_GOES_ON; /* just that thread has ended */
    tl_read_thread_name(target->pid, target->pid, target->name);
    return TL_TARGET_EXECUTED;
}
