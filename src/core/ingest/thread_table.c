#include "core/ingest/thread_table.h"

#include "core/base/memory.h"
#include "core/base/syscall.h"
#include "core/base/text.h"

#include <string.h>

static struct tl_member *latest(const struct tl_map *members, uint32_t number) {
    return (struct tl_member *)(uintptr_t)tl_map_get(members, number);
}

static void free_members(struct tl_map *members, void (*release)(struct tl_member *member)) {
    for (size_t i = 0; i < members->capacity; i++) {
        struct tl_member *member = (struct tl_member *)(uintptr_t)members->entries[i].value;
        for (struct tl_member *earlier = NULL; member; member = earlier) {
            earlier = member->earlier;
            if (release) release(member);
            tl_free(member->name);
            tl_free(member);
        }
    }
    tl_map_release(members);
}

static void free_threads(struct tl_member *process) {
    free_members(&process->threads, NULL);
}

void tl_thread_table_release(struct tl_thread_table *thread_table) {
    free_members(&thread_table->processes, free_threads);
}

void tl_thread_table_catch_up(const struct tl_thread_table *thread_table, uint64_t time) {
    if (thread_table->catch_up) thread_table->catch_up(thread_table->context, time);
}

static struct tl_member *find(const struct tl_map *members, uint32_t number, uint64_t time) {
    struct tl_member *member = latest(members, number);
    while (member && member->start > time && member->earlier) member = member->earlier;
    return member;
}

struct tl_member *tl_thread_table_process(const struct tl_thread_table *thread_table, uint32_t pid,
                                          uint64_t time) {
    return find(&thread_table->processes, pid, time);
}

struct tl_member *tl_thread_table_thread(const struct tl_member *process, uint32_t tid, uint64_t time) {
    return find(&process->threads, tid, time);
}

static struct tl_member *add(struct tl_map *members, uint32_t number, uint64_t time, const char *name) {
    struct tl_member *member = TL_NEW(struct tl_member);
    *member = (struct tl_member){.start = time, .number = number, .name = tl_strdup(name)};
    struct tl_member *first = latest(members, number);
    struct tl_member **place = &first;
    while (*place && (*place)->start > time) place = &(*place)->earlier;
    member->earlier = *place;
    *place = member;
    tl_map_set(members, number, (uintptr_t)first);
    return member;
}

struct tl_member *tl_thread_table_add_process(struct tl_thread_table *thread_table, uint32_t pid,
                                              uint32_t parent_pid, uint64_t time, const char *name) {
    struct tl_member *process = add(&thread_table->processes, pid, time, name);
    process->parent_pid = parent_pid;
    return process;
}

struct tl_member *tl_thread_table_add_thread(struct tl_member *process, uint32_t tid, uint64_t time,
                                             const char *name) {
    struct tl_member *thread = add(&process->threads, tid, time, name);
    thread->process = process;
    return thread;
}

static bool has_ended(const struct tl_member *member) {
    const struct tl_member *process = member->process;
    if (process && process->found_gone) return true;
    long result = process ? TL_SYSCALL(tgkill, process->number, member->number, 0)
                          : TL_SYSCALL(kill, member->number, 0);
    return result == -ESRCH;
}

static void prune(struct tl_map *members, const struct tl_pruning *pruning);

/* Returns the first of those that stay. */
static struct tl_member *prune_chain(struct tl_member *first, const struct tl_pruning *pruning) {
    const struct tl_member *newest = first;
    for (struct tl_member **link = &first, *member; (member = *link);) {
        if (!member->found_gone && (member != newest || has_ended(member))) member->found_gone = pruning->now;
        prune(&member->threads, pruning);
        if (!member->found_gone || member->found_gone >= pruning->horizon || member->is_held ||
            member->threads.count) {
            link = &member->earlier;
            continue;
        }
        *link = member->earlier;
        pruning->forget(pruning->context, member);
        tl_free(member->name);
        tl_free(member);
    }
    return first;
}

static void prune(struct tl_map *members, const struct tl_pruning *pruning) {
    struct tl_map kept = {0};
    for (size_t i = 0; i < members->capacity; i++) {
        struct tl_map_entry entry = members->entries[i];
        if (entry.value)
            tl_map_set(&kept, entry.key,
                       (uintptr_t)prune_chain((struct tl_member *)(uintptr_t)entry.value, pruning));
    }
    tl_map_release(members);
    *members = kept;
}

void tl_thread_table_prune(struct tl_thread_table *thread_table, const struct tl_pruning *pruning) {
    prune(&thread_table->processes, pruning);
}

static void write_member(struct tl_writer *writer, const struct tl_member *member) {
    if (member->process)
        tl_write_thread(writer, &(struct tl_thread_record){member->id, member->process->id, member->number,
                                                           member->name, member->followed_from,
                                                           member->followed_until});
    else
        tl_write_process(writer, &(struct tl_process_record){member->id, member->number, member->parent_pid,
                                                             member->start, member->name});
}

void tl_thread_table_rename(struct tl_capture_ids *ids, struct tl_member *member, const char *name,
                            enum tl_name_source source) {
    if (source < member->name_source || (source == TL_NAME_SEEN && !*name)) return;
    member->name_source = (uint8_t)source;
    if (strcmp(name, member->name) == 0) return;
    tl_free(member->name);
    member->name = tl_strdup(name);
    if (member->id) write_member(ids->writer, member);
}

void tl_thread_table_follow(struct tl_capture_ids *ids, struct tl_member *thread, uint64_t time,
                            bool goes_on) {
    if (goes_on && thread->followed_from) return;
    *(goes_on ? &thread->followed_from : &thread->followed_until) = time + 1;
    if (thread->id) write_member(ids->writer, thread);
}

static void give_id(struct tl_writer *writer, struct tl_member *member, uint32_t *last_id) {
    if (member->id) return;
    member->id = ++*last_id;
    write_member(writer, member);
}

uint32_t tl_thread_table_id(struct tl_capture_ids *ids, struct tl_member *member) {
    give_id(ids->writer, member->process ? member->process : member, &ids->processes);
    give_id(ids->writer, member, &ids->threads);
    return member->id;
}
