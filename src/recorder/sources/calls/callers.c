#include "recorder/sources/calls/callers.h"

static void *get(const struct tl_map *map, uint32_t key) {
    return (void *)(uintptr_t)tl_map_get(map, key);
}

struct tl_calling_thread *tl_caller_by_id(const struct tl_caller_table *callers, uint32_t id) {
    return get(&callers->by_id, id);
}

struct tl_calling_thread *tl_caller_by_tid(const struct tl_caller_table *callers, uint32_t tid) {
    return get(&callers->by_tid, tid);
}

struct tl_calling_process *tl_calling_process_by_pid(const struct tl_caller_table *callers, uint32_t pid) {
    return get(&callers->processes_by_pid, pid);
}

static struct tl_calling_process *process_for(struct tl_caller_table *callers,
                                              const struct tl_caller_ids *ids) {
    struct tl_calling_process *process = get(&callers->processes_by_id, ids->process);
    if (process) return process;
    process = TL_NEW(struct tl_calling_process);
    process->id = ids->process;
    process->pid = ids->pid;
    tl_map_set(&callers->processes_by_id, process->id, (uintptr_t)process);
    return process;
}

struct tl_calling_thread *tl_caller_for(struct tl_caller_table *callers, const struct tl_caller_ids *ids) {
    struct tl_calling_thread *thread = tl_caller_by_id(callers, ids->thread);
    if (thread) return thread;
    thread = TL_NEW(struct tl_calling_thread);
    thread->ids = *ids;
    thread->process = process_for(callers, ids);
    thread->process->thread_count++;
    thread->place = callers->threads.count;
    TL_PUSH(&callers->threads, thread);
    tl_map_set(&callers->by_id, ids->thread, (uintptr_t)thread);
    return thread;
}

void tl_caller_takes_numbers(struct tl_caller_table *callers, struct tl_calling_thread *thread) {
    thread->has_begun = true;
    tl_map_set(&callers->by_tid, thread->ids.tid, (uintptr_t)thread);
    tl_map_set(&callers->processes_by_pid, thread->ids.pid, (uintptr_t)thread->process);
}

static void remove_process(struct tl_caller_table *callers, struct tl_calling_process *process) {
    tl_map_set(&callers->processes_by_id, process->id, 0);
    if (tl_calling_process_by_pid(callers, process->pid) == process)
        tl_map_set(&callers->processes_by_pid, process->pid, 0);
    tl_map_release(&process->futexes);
    TL_RELEASE(&process->mappings.all);
    tl_free(process);
}

void tl_caller_remove(struct tl_caller_table *callers, struct tl_calling_thread *thread) {
    tl_map_set(&callers->by_id, thread->ids.thread, 0);
    if (tl_caller_by_tid(callers, thread->ids.tid) == thread)
        tl_map_set(&callers->by_tid, thread->ids.tid, 0);
    struct tl_calling_thread *moved = callers->threads.items[--callers->threads.count];
    callers->threads.items[moved->place = thread->place] = moved;
    if (!--thread->process->thread_count) remove_process(callers, thread->process);
    TL_RELEASE(&thread->slots);
    tl_free(thread);
}

void tl_caller_table_release(struct tl_caller_table *callers) {
    TL_RELEASE(&callers->threads);
    tl_map_release(&callers->by_id);
    tl_map_release(&callers->by_tid);
    tl_map_release(&callers->processes_by_id);
    tl_map_release(&callers->processes_by_pid);
}
