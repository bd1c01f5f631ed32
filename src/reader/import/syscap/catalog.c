/* The processes, threads, modules and stacks of a conversion. */
#include "core/base/text.h"
#include "reader/import/syscap/conversion.h"
#include "reader/import/syscap/source_facts.h"

enum { MAX_CATALOG_BYTES = 256 << 20, RECORD_BYTES = 64 };

bool tl_syscap_has_room(struct tl_syscap_conversion *conversion, size_t bytes) {
    conversion->catalog_bytes += RECORD_BYTES + bytes;
    conversion->is_crowded |= conversion->catalog_bytes > MAX_CATALOG_BYTES;
    return !conversion->is_crowded;
}

static uint32_t add_id(struct tl_map *ids, uint64_t key) {
    uint32_t id = (uint32_t)ids->count + 1;
    tl_map_set(ids, key, id);
    return id;
}

static void write_process(struct tl_syscap_conversion *conversion, uint32_t id) {
    const struct tl_syscap_process *process = &conversion->processes.items[id - 1];
    tl_write_process(
        conversion->catalog.writer,
        &(struct tl_process_record){id, process->pid, process->parent_pid, process->start, process->name});
}

uint32_t tl_syscap_process(struct tl_syscap_conversion *conversion, int32_t pid) {
    if (pid < 0) return 0;
    uint32_t id = (uint32_t)tl_map_get(&conversion->process_ids, (uint64_t)pid);
    if (id || !tl_syscap_has_room(conversion, RECORD_BYTES)) return id;
    TL_PUSH(&conversion->processes, (struct tl_syscap_process){.pid = (uint32_t)pid});
    id = add_id(&conversion->process_ids, (uint64_t)pid);
    write_process(conversion, id);
    return id;
}

void tl_syscap_describe_process(struct tl_syscap_conversion *conversion,
                                const struct tl_syscap_frame *frame) {
    bool is_fork = frame->type == TL_SYSCAP_FORK;
    /* A fork may be that of a thread, so it makes no process. */
    uint32_t id = is_fork ? (uint32_t)tl_map_get(&conversion->process_ids, (uint64_t)frame->tid)
                          : tl_syscap_process(conversion, frame->pid);
    if (!id || (is_fork && (frame->pid < 0 || frame->pid == frame->tid))) return;
    struct tl_syscap_process *process = &conversion->processes.items[id - 1];
    const char *name = is_fork && process->name ? process->name : frame->text;
    if (!tl_syscap_has_room(conversion, strlen(name))) return;
    if (is_fork) {
        process->parent_pid = (uint32_t)frame->pid;
        process->start =
            TL_MAX((uint64_t)TL_MAX(frame->time, 0), conversion->start_ns) - conversion->start_ns;
    } else {
        tl_free(process->name);
        process->name = tl_strdup(name);
    }
    write_process(conversion, id);
}

uint32_t tl_syscap_thread(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    uint32_t tid = (uint32_t)(frame->tid < 0 ? TL_MAX(frame->pid, 0) : frame->tid);
    uint32_t process = tl_syscap_process(conversion, frame->pid);
    uint64_t key = (uint64_t)process << 32 | tid;
    uint32_t id = (uint32_t)tl_map_get(&conversion->thread_ids, key);
    if (id || !tl_syscap_has_room(conversion, RECORD_BYTES)) return id;
    /* The format names no thread, so each is named after its program. */
    const char *command = process ? conversion->processes.items[process - 1].name : NULL;
    char *program = command ? tl_strndup(command, strcspn(command, " ")) : tl_strdup("");
    char name[64];
    tl_syscap_set_name(name, sizeof name, tl_basename(program));
    tl_free(program);
    id = add_id(&conversion->thread_ids, key);
    tl_write_thread(conversion->catalog.writer, &(struct tl_thread_record){id, process, tid, .name = name});
    return id;
}

uint32_t tl_syscap_module(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    const char *path = frame->text;
    const char *build_id = frame->map.build_id;
    struct tl_key key = {.texts = {tl_key_text(path), tl_key_text(build_id)}};
    uint32_t id = (uint32_t)tl_intern_get(&conversion->module_ids, key);
    if (id || !tl_syscap_has_room(conversion, 2 * frame->whole.size)) return id;
    id = (uint32_t)tl_intern(&conversion->module_ids, key);
    tl_write_module(conversion->catalog.writer,
                    &(struct tl_module_record){id, tl_basename(path), path, build_id});
    return id;
}

/* A stack frame that comes with its function's name stands for a whole stack, and is written even past the
 * memory limit. */
static uint32_t stack_frame_id(struct tl_syscap_conversion *conversion, struct tl_stack_frame_record record,
                               uint32_t pid, bool is_caller) {
    struct tl_key key = {
        .numbers = {record.address, record.flags << 1 | is_caller, pid, (uintptr_t)record.function}};
    record.id = (uint32_t)tl_intern_get(&conversion->frame_ids, key);
    if (record.id) return record.id;
    if (!record.function) {
        tl_syscap_name(&conversion->names, pid, is_caller, &record);
        if (!tl_syscap_has_room(conversion, strlen(record.function))) return 0;
    }
    record.id = (uint32_t)tl_intern(&conversion->frame_ids, key);
    tl_write_stack_frame(conversion->catalog.writer, &record);
    return record.id;
}

static uint32_t link_id(struct tl_syscap_conversion *conversion, uint32_t caller, uint32_t stack_frame,
                        bool needs_room) {
    uint64_t key = (uint64_t)caller << 32 | stack_frame;
    uint32_t id = (uint32_t)tl_map_get(&conversion->stack_ids, key);
    if (id || !stack_frame || (needs_room && !tl_syscap_has_room(conversion, 0))) return id;
    id = add_id(&conversion->stack_ids, key);
    tl_write_stack(conversion->catalog.writer, &(struct tl_stack_record){id, caller, stack_frame, 0});
    return id;
}

/* A sample with a stack of 0 would pass for time that was not sampled. */
static uint32_t no_stack(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    if (frame->type != TL_SYSCAP_SAMPLE) return 0;
    struct tl_stack_frame_record record = {.function = TL_SYSCAP_NO_STACK};
    return link_id(conversion, 0, stack_frame_id(conversion, record, 0, false), false);
}

static bool is_kernel_marker(uint64_t marker) {
    return marker == TL_SYSCAP_KERNEL_MARKER || marker == (uint64_t)-32 || marker == (uint64_t)-2176;
}

uint32_t tl_syscap_stack(struct tl_syscap_conversion *conversion, const struct tl_syscap_frame *frame) {
    uint32_t ids[TL_SYSCAP_MAX_FRAME / 8];
    size_t count = 0;
    uint32_t flags = 0;
    for (size_t i = 0; i < frame->count; i++) {
        struct tl_stack_frame_record record = {.flags = flags, .address = tl_syscap_address(frame, i)};
        if (record.address >= TL_SYSCAP_LOWEST_MARKER) {
            flags = is_kernel_marker(record.address) ? TL_STACK_FRAME_KERNEL : 0;
            continue;
        }
        ids[count] = stack_frame_id(conversion, record, (uint32_t)frame->pid, count && flags);
        count++;
    }
    uint32_t stack = 0;
    while (count--)
        if (!(stack = link_id(conversion, stack, ids[count], true))) break;
    return stack ? stack : no_stack(conversion, frame);
}
