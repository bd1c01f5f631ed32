#include "recorder/sources/polled/quotas.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "recorder/system/cgroup.h"

#include <string.h>

enum {
    /* Between readings of a cgroup's limit, and of the cgroup of a process that is no longer new. */
    LONG_PAUSE_NS = 250 * TL_NS_PER_MS,
    TEXT_SIZE = 8192,
};

/* Groups are numbered from 1, and 0 is none. */
struct tl_quota_group {
    char *path;
    char *folder; /* NULL if no mount shows it */
    bool is_v1;
    size_t parent;
    size_t members;     /* also those of the groups below it */
    uint64_t period_ns; /* 0 if it has no quota */
    uint64_t limit_due_ns;
    struct tl_proc_file file;
    uint64_t read_ns;           /* 0 until it is read with members */
    struct tl_throttling total; /* its `periods` are those up to the last event */
};

struct tl_quota_member {
    uint32_t pid;
    bool has_left;
    size_t group;
    uint64_t due_ns;
};

static struct tl_quota_group *group_at(const struct tl_quotas *quotas, size_t number) {
    return number ? &quotas->groups.items[number - 1] : NULL;
}

static char *find_folder(const char *path, bool is_v1) {
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    if (!mounts) return NULL;
    char *folder = tl_cgroup_folder(mounts, path, is_v1);
    fclose(mounts);
    return folder;
}

/* Returns the number of the group, after adding it and its ancestors if they are new. */
static size_t find_group(struct tl_quotas *quotas, const char *path, bool is_v1) {
    size_t parent = 0;
    for (size_t length = 1;; length += 1 + strcspn(path + length + 1, "/")) {
        size_t number = tl_intern(&quotas->paths, (struct tl_key){{is_v1}, {tl_key_bytes(path, length)}});
        if (number > quotas->groups.count) {
            char *own = tl_strndup(path, length);
            TL_PUSH(&quotas->groups,
                    (struct tl_quota_group){
                        .path = own, .folder = find_folder(own, is_v1), .is_v1 = is_v1, .parent = parent});
        }
        if (!path[length]) return number;
        parent = number;
    }
}

static void move(struct tl_quotas *quotas, struct tl_quota_member *member, size_t number) {
    for (struct tl_quota_group *group = group_at(quotas, number); group;
         group = group_at(quotas, group->parent))
        group->members++;
    for (struct tl_quota_group *group = group_at(quotas, member->group); group;
         group = group_at(quotas, group->parent)) {
        if (--group->members) continue;
        group->read_ns = group->limit_due_ns = 0;
        tl_proc_close(&group->file);
    }
    member->group = number;
}

static bool is_exiting(uint32_t pid) {
    enum { EXITING = 4 }; /* the kernel's PF_EXITING */
    struct tl_proc_stat stat;
    return !tl_proc_read_stat(NULL, pid, &stat) || stat.fields[TL_STAT_FLAGS] & EXITING;
}

void tl_quotas_see(struct tl_quotas *quotas, uint32_t pid, uint64_t cpu_ns) {
    uint64_t now = tl_monotonic_ns();
    if (!tl_map_get(&quotas->places, pid)) {
        TL_PUSH(&quotas->members, (struct tl_quota_member){.pid = pid});
        tl_map_set(&quotas->places, pid, quotas->members.count);
    }
    struct tl_quota_member *member = &quotas->members.items[tl_map_get(&quotas->places, pid) - 1];
    member->has_left = false;
    if (now < member->due_ns) return;
    /* A process is most likely to be moved just after it starts. It may be held up for long before that, so
     * its age is its CPU time. */
    member->due_ns = now + TL_MIN(cpu_ns / 2, (uint64_t)LONG_PAUSE_NS);
    char text[TEXT_SIZE];
    bool is_v1 = false;
    if (!tl_proc_read(NULL, text, sizeof text, "/proc/%u/cgroup", pid)) return;
    char *path = tl_cgroup_path(text, &is_v1);
    size_t group = path ? find_group(quotas, path, is_v1) : 0;
    /* Version 1 shows a process that is exiting as being in the root. */
    if (group != member->group && !(member->group && is_exiting(pid))) move(quotas, member, group);
    tl_free(path);
}

void tl_quotas_leave(struct tl_quotas *quotas, uint32_t pid) {
    size_t place = tl_map_get(&quotas->places, pid);
    if (place) quotas->members.items[place - 1].has_left = quotas->has_leavers = true;
}

static bool is_within(const struct tl_quotas *quotas, size_t number, const struct tl_quota_group *ancestor) {
    const struct tl_quota_group *group = group_at(quotas, number);
    while (group && group != ancestor) group = group_at(quotas, group->parent);
    return group;
}

/* The throttling lasted at most `length_ns`, and ended between the group's last reading and `now`. */
static void write_throttling(const struct tl_quotas *quotas, const struct tl_quota_group *group,
                             uint64_t length_ns, uint64_t now) {
    struct tl_sink *sink = quotas->sink;
    struct tl_writer *writer = tl_sink_lock(sink)->writer;
    uint64_t start = tl_sink_ticks(sink, group->read_ns - TL_MIN(length_ns, group->read_ns));
    uint64_t last_read = TL_MAX(tl_sink_ticks(sink, group->read_ns), start);
    uint64_t end = TL_MAX(tl_sink_ticks(sink, now), last_read);
    struct tl_event event = {
        .kind = TL_EVENT_CONTENTION,
        .time = start,
        .duration = end - start,
        .contention = {.kind = TL_CONTENTION_QUOTA, .name = group->path, .slack = end - last_read}};
    if (group->members == quotas->members.count) {
        tl_write_event(writer, &event);
    } else {
        TL_EACH (member, &quotas->members) {
            if (!is_within(quotas, member->group, group)) continue;
            event.process = tl_sink_process(sink, member->pid, now);
            tl_write_event(writer, &event);
        }
    }
    tl_sink_unlock(sink);
}

static void read_group(const struct tl_quotas *quotas, struct tl_quota_group *group) {
    uint64_t began_ns = tl_monotonic_ns();
    if (began_ns >= group->limit_due_ns) {
        group->period_ns = tl_cgroup_quota_period_ns(group->folder, group->is_v1);
        group->limit_due_ns = began_ns + LONG_PAUSE_NS;
    } else if (!group->period_ns) {
        return;
    }
    char text[TEXT_SIZE];
    tl_proc_read(group->period_ns ? &group->file : NULL, text, sizeof text, "%s/cpu.stat", group->folder);
    struct tl_throttling total = tl_cgroup_throttling(text), before = group->total;
    if (group->read_ns && total.ns > before.ns) {
        /* The kernel adds up the CPUs, so the periods give a closer bound if several were throttled. */
        uint64_t most_ns = (TL_MAX(total.periods, before.periods + 1) - before.periods) * group->period_ns;
        uint64_t length_ns = total.ns - before.ns;
        write_throttling(quotas, group, most_ns ? TL_MIN(length_ns, most_ns) : length_ns, tl_monotonic_ns());
    } else if (group->read_ns) {
        total.periods = before.periods;
    }
    group->total = total;
    group->read_ns = began_ns;
}

static void drop_leavers(struct tl_quotas *quotas) {
    size_t kept = 0;
    TL_EACH (member, &quotas->members) {
        if (member->has_left)
            move(quotas, member, 0);
        else
            quotas->members.items[kept++] = *member;
        tl_map_set(&quotas->places, member->pid, member->has_left ? 0 : kept);
    }
    quotas->members.count = kept;
    quotas->has_leavers = false;
}

void tl_quotas_poll(struct tl_quotas *quotas) {
    TL_EACH (group, &quotas->groups)
        if (group->members && group->folder) read_group(quotas, group);
    if (quotas->has_leavers) drop_leavers(quotas);
}

void tl_quotas_release(struct tl_quotas *quotas) {
    TL_EACH (group, &quotas->groups) {
        tl_free(group->path);
        tl_free(group->folder);
        tl_proc_close(&group->file);
    }
    TL_RELEASE(&quotas->groups);
    TL_RELEASE(&quotas->members);
    tl_intern_release(&quotas->paths);
    tl_map_release(&quotas->places);
}
