#include "core/ingest/thread_table.h"

#include "core/base/memory.h"
#include "core/base/syscall.h"
#include "core/base/text.h"

#include <string.h>

static struct tl_thread_table_entry *latest(const struct tl_map *by_number, uint32_t number) {
    return (struct tl_thread_table_entry *)(uintptr_t)tl_map_get(by_number, number);
}

static void free_members(struct tl_map *by_number, void (*release)(struct tl_thread_table_entry *entry)) {
    for (size_t i = 0; i < by_number->capacity; i++) {
        struct tl_thread_table_entry *entry =
            (struct tl_thread_table_entry *)(uintptr_t)by_number->entries[i].value;
        for (struct tl_thread_table_entry *earlier = NULL; entry; entry = earlier) {
            earlier = entry->earlier;
            if (release) release(entry);
            tl_free(entry->name);
            tl_free(entry);
        }
    }
    tl_map_release(by_number);
}

static void free_threads(struct tl_thread_table_entry *process) {
    free_members(&process->threads, NULL);
}

void tl_thread_table_release(struct tl_thread_table *thread_table) {
    free_members(&thread_table->processes, free_threads);
}

void tl_thread_table_catch_up(const struct tl_thread_table *thread_table, uint64_t time) {
    if (thread_table->catch_up) thread_table->catch_up(thread_table->context, time);
}

static struct tl_thread_table_entry *find(const struct tl_map *by_number, uint32_t number, uint64_t time) {
    struct tl_thread_table_entry *entry = latest(by_number, number);
    while (entry && entry->start > time && entry->earlier) entry = entry->earlier;
    return entry;
}

struct tl_thread_table_entry *tl_thread_table_process(const struct tl_thread_table *thread_table,
                                                      uint32_t pid, uint64_t time) {
    return find(&thread_table->processes, pid, time);
}

struct tl_thread_table_entry *tl_thread_table_thread(const struct tl_thread_table_entry *process,
                                                     uint32_t tid, uint64_t time) {
    return find(&process->threads, tid, time);
}

static struct tl_thread_table_entry *add(struct tl_map *by_number, uint32_t number, uint64_t time,
                                         const char *name) {
    struct tl_thread_table_entry *entry = TL_NEW(struct tl_thread_table_entry);
    *entry = (struct tl_thread_table_entry){.start = time, .number = number, .name = tl_strdup(name)};
    struct tl_thread_table_entry *first = latest(by_number, number);
    struct tl_thread_table_entry **place = &first;
    while (*place && (*place)->start > time) place = &(*place)->earlier;
    entry->earlier = *place;
    *place = entry;
    tl_map_set(by_number, number, (uintptr_t)first);
    return entry;
}

struct tl_thread_table_entry *tl_thread_table_add_process(struct tl_thread_table *thread_table, uint32_t pid,
                                                          uint32_t parent_pid, uint64_t time,
                                                          const char *name) {
    struct tl_thread_table_entry *process = add(&thread_table->processes, pid, time, name);
    process->parent_pid = parent_pid;
    return process;
}

struct tl_thread_table_entry *tl_thread_table_add_thread(struct tl_thread_table_entry *process, uint32_t tid,
                                                         uint64_t time, const char *name) {
    struct tl_thread_table_entry *thread = add(&process->threads, tid, time, name);
    thread->process = process;
    return thread;
}

static bool has_ended(const struct tl_thread_table_entry *entry) {
    const struct tl_thread_table_entry *process = entry->process;
    if (process && process->known_ended_at) return true;
    long result =
        process ? TL_SYSCALL(tgkill, process->number, entry->number, 0) : TL_SYSCALL(kill, entry->number, 0);
    return result == -ESRCH;
}

static void prune(struct tl_map *by_number, const struct tl_pruning *pruning);

/* Returns the first of those that stay. */
static struct tl_thread_table_entry *prune_chain(struct tl_thread_table_entry *first,
                                                 const struct tl_pruning *pruning) {
    const struct tl_thread_table_entry *newest = first;
    for (struct tl_thread_table_entry **link = &first, *entry; (entry = *link);) {
        if (!entry->known_ended_at && (entry != newest || has_ended(entry)))
            entry->known_ended_at = pruning->now;
        prune(&entry->threads, pruning);
        if (!entry->known_ended_at || entry->known_ended_at >= pruning->horizon || entry->is_in_use ||
            entry->threads.count) {
            link = &entry->earlier;
            continue;
        }
        *link = entry->earlier;
        pruning->forget(pruning->context, entry);
        tl_free(entry->name);
        tl_free(entry);
    }
    return first;
}

static void prune(struct tl_map *by_number, const struct tl_pruning *pruning) {
    struct tl_map kept = {0};
    for (size_t i = 0; i < by_number->capacity; i++) {
        struct tl_map_entry slot = by_number->entries[i];
        if (slot.value)
            tl_map_set(
                &kept, slot.key,
                (uintptr_t)prune_chain((struct tl_thread_table_entry *)(uintptr_t)slot.value, pruning));
    }
    tl_map_release(by_number);
    *by_number = kept;
}

void tl_thread_table_prune(struct tl_thread_table *thread_table, const struct tl_pruning *pruning) {
    prune(&thread_table->processes, pruning);
}

static void write_entry(struct tl_writer *writer, const struct tl_thread_table_entry *entry) {
    if (entry->process)
        tl_write_thread(writer,
                        &(struct tl_thread_record){entry->id, entry->process->id, entry->number, entry->name,
                                                   entry->followed_from, entry->followed_until});
    else
        tl_write_process(writer, &(struct tl_process_record){entry->id, entry->number, entry->parent_pid,
                                                             entry->start, entry->name});
}

void tl_thread_table_rename(struct tl_thread_table *thread_table, struct tl_thread_table_entry *entry,
                            const char *name, enum tl_name_source source) {
    if (source < entry->name_source || (source == TL_NAME_SEEN && !*name)) return;
    entry->name_source = (uint8_t)source;
    if (strcmp(name, entry->name) == 0) return;
    tl_free(entry->name);
    entry->name = tl_strdup(name);
    if (entry->id) write_entry(thread_table->writer, entry);
}

void tl_thread_table_follow(struct tl_thread_table *thread_table, struct tl_thread_table_entry *thread,
                            uint64_t time, bool goes_on) {
    if (goes_on && thread->followed_from) return;
    *(goes_on ? &thread->followed_from : &thread->followed_until) = time + 1;
    if (thread->id) write_entry(thread_table->writer, thread);
}

static void give_id(struct tl_writer *writer, struct tl_thread_table_entry *entry, uint32_t *last_id) {
    if (entry->id) return;
    entry->id = ++*last_id;
    write_entry(writer, entry);
}

uint32_t tl_thread_table_id(struct tl_thread_table *thread_table, struct tl_thread_table_entry *entry) {
    give_id(thread_table->writer, entry->process ? entry->process : entry, &thread_table->last_process_id);
    give_id(thread_table->writer, entry, &thread_table->last_thread_id);
    return entry->id;
}
