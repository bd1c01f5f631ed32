#include "recorder/stacks/stacks.h"

#include "core/base/intern.h"
#include "core/base/text.h"
#include "core/format/tick/event_schema.h"
#include "core/unwind/native.h"
#include "recorder/preload/guest_libraries.h"
#include "recorder/preload/runtimes.h"
#include "recorder/stacks/address_space.h"
#include "recorder/stacks/event_cost.h"
#include "recorder/stacks/frame_pointer.h"
#include "recorder/stacks/remapped.h"
#include "recorder/stacks/symbolizer.h"
#include "recorder/system/maps.h"

#include <string.h>

enum { MAX_DEPTH = 1024 };

struct tl_stacks {
    struct tl_sink *sink;
    struct tl_symbolizer *symbolizer;
    struct tl_growing_files *growing_files;
    struct tl_mapped_files *files;
    struct tl_map spaces; /* by pid */
    struct tl_intern nodes;
    uint64_t latest_ns;
    struct tl_runtimes *runtimes;
    struct tl_event_cost *event_cost;
    bool sees_whole_system;
};

static void take_jit_name(void *context, uint32_t pid, const struct tl_event *event) {
    struct tl_symbolizer_job job = {TL_JOB_JIT_NAME, pid, tl_monotonic_ns(), .event = *event};
    job.event.jit.name = tl_strdup(event->jit.name);
    tl_symbolizer_send(context, &job);
}

static void listen_for_jit_names(struct tl_sink *sink, struct tl_symbolizer *symbolizer) {
    tl_sink_lock(sink);
    struct tl_ingest_listeners *listeners = tl_sink_listeners(sink);
    listeners->take_jit_name = symbolizer ? take_jit_name : NULL;
    listeners->jit_context = symbolizer;
    tl_sink_unlock(sink);
}

struct tl_stacks *tl_stacks_new(struct tl_sink *sink, const struct tl_recording_options *options) {
    struct tl_stacks *stacks = TL_NEW(struct tl_stacks);
    stacks->sink = sink;
    stacks->files = options->files;
    stacks->runtimes = options->runtimes;
    stacks->event_cost = options->event_cost;
    stacks->sees_whole_system = options->whole_system;
    stacks->growing_files = tl_growing_files_new();
    stacks->symbolizer = tl_symbolizer_start(sink);
    stacks->latest_ns = tl_monotonic_ns();
    listen_for_jit_names(sink, stacks->symbolizer);
    return stacks;
}

void tl_stacks_finish(struct tl_stacks *stacks) {
    listen_for_jit_names(stacks->sink, NULL);
    tl_symbolizer_finish(stacks->symbolizer);
    tl_growing_files_free(stacks->growing_files);
    for (size_t i = 0; i < stacks->spaces.capacity; i++)
        tl_address_space_free((struct tl_address_space *)(uintptr_t)stacks->spaces.entries[i].value);
    tl_map_release(&stacks->spaces);
    tl_intern_release(&stacks->nodes);
    tl_free(stacks);
}

static struct tl_address_space *known_space(const struct tl_stacks *stacks, uint32_t pid) {
    return (struct tl_address_space *)(uintptr_t)tl_map_get(&stacks->spaces, pid);
}

void tl_stacks_exit(struct tl_stacks *stacks, uint32_t pid) {
    struct tl_address_space *space = known_space(stacks, pid);
    if (!space) return;
    tl_symbolizer_send(stacks->symbolizer, &(struct tl_symbolizer_job){TL_JOB_JIT_END, .jit = space->jit});
    tl_address_space_free(space);
    tl_map_set(&stacks->spaces, pid, 0);
}

/* `born_ns` is 0 for a process that may be older than the recording. */
static struct tl_address_space *begin_space(struct tl_stacks *stacks, uint32_t pid,
                                            const struct tl_address_space *parent, uint64_t born_ns) {
    tl_stacks_exit(stacks, pid);
    struct tl_address_space *space = tl_address_space_new(parent);
    tl_map_set(&stacks->spaces, pid, (uintptr_t)space);
    space->jit = TL_NEW(struct tl_jit);
    *space->jit = (struct tl_jit){.pid = pid, .born_ns = born_ns, .parent = parent ? parent->jit : NULL};
    tl_sink_lock(stacks->sink);
    space->jit->born = born_ns ? tl_sink_ticks(stacks->sink, born_ns) : 0;
    tl_sink_unlock(stacks->sink);
    tl_symbolizer_send(stacks->symbolizer, &(struct tl_symbolizer_job){TL_JOB_JIT_BEGIN, .jit = space->jit});
    return space;
}

static struct tl_address_space *space_at(struct tl_stacks *stacks, uint32_t pid, uint64_t ns) {
    stacks->latest_ns = ns;
    struct tl_address_space *space = known_space(stacks, pid);
    return space ? space : begin_space(stacks, pid, NULL, 0);
}

void tl_stacks_fork(struct tl_stacks *stacks, uint32_t parent_pid, uint32_t pid) {
    if (pid != parent_pid) begin_space(stacks, pid, known_space(stacks, parent_pid), stacks->latest_ns);
}

void tl_stacks_exec(struct tl_stacks *stacks, uint32_t pid) {
    begin_space(stacks, pid, NULL, stacks->latest_ns);
}

static void follow_jit_file(struct tl_stacks *stacks, struct tl_jit_file *file) {
    tl_symbolizer_send(stacks->symbolizer, &(struct tl_symbolizer_job){TL_JOB_JIT_FILE, .jit_file = file});
}

static void expect_jit_code(struct tl_stacks *stacks, struct tl_address_space *space) {
    if (space->has_jit_code) return;
    space->has_jit_code = true;
    follow_jit_file(stacks, tl_jit_file_perf_map(stacks->growing_files, space->jit));
    tl_runtimes_note(stacks->runtimes, space->jit->pid, stacks->sees_whole_system);
}

/* The kernel joins areas of stubs that lie side by side into one mapping. */
static void map_anonymous(struct tl_stacks *stacks, struct tl_address_space *space, uint64_t start,
                          uint64_t end) {
    for (struct tl_stubs *stubs;
         start < end && (stubs = tl_stubs_read(space->jit->pid, start, end - start));) {
        uint64_t after = start + stubs->size;
        tl_address_space_map(space, (struct tl_code_range){start, after, .stubs = stubs});
        start = after;
    }
    if (start >= end) return;
    tl_address_space_map(space, (struct tl_code_range){.start = start, .end = end});
    expect_jit_code(stacks, space);
}

void tl_stacks_map(struct tl_stacks *stacks, uint32_t pid, uint64_t ns, const struct tl_mapping *mapping) {
    struct tl_address_space *space = space_at(stacks, pid, ns);
    uint64_t start = mapping->address, end = start + mapping->size;
    if (end <= start) return;
    if (tl_jit_file_is_dump(mapping->path)) {
        follow_jit_file(stacks, tl_jit_file_dump(stacks->growing_files, space->jit, mapping->path));
        return;
    }
    bool is_our_vdso = !strcmp(mapping->path, "[vdso]") && start > UINT32_MAX;
    struct tl_mapped_file *file =
        mapping->inode || is_our_vdso ? tl_mapped_file_find(stacks->files, pid, ns, mapping) : NULL;
    if (!file || tl_is_nameless_memory(file)) {
        for (struct tl_code_range text; tl_find_remapped_text(space, pid, start, end, &text);
             start = text.end)
            map_anonymous(stacks, space, start, text.start);
        map_anonymous(stacks, space, start, end);
        return;
    }
    uint64_t offset = is_our_vdso ? 0 : mapping->file_offset;
    tl_address_space_map(space, (struct tl_code_range){start, end, offset, .file = file});
    if (tl_is_own_library(file->disk.path)) return;
    struct tl_event event = {TL_EVENT_MAP, .map = {start, mapping->size, offset, .inode = mapping->inode}};
    tl_sink_lock(stacks->sink);
    event.process = tl_sink_process(stacks->sink, pid, ns);
    event.time = tl_sink_ticks(stacks->sink, ns);
    tl_sink_unlock(stacks->sink);
    tl_symbolizer_send(stacks->symbolizer,
                       &(struct tl_symbolizer_job){TL_JOB_EVENT, .file = file, .event = event});
}

struct reading {
    struct tl_stacks *stacks;
    uint32_t pid;
    uint64_t ns;
};

static void map_replaced(void *context, const struct tl_mapping *mapping) {
    const struct reading *reading = context;
    tl_stacks_map(reading->stacks, reading->pid, reading->ns, mapping);
}

void tl_stacks_read_maps(struct tl_stacks *stacks, uint32_t pid, uint64_t ns) {
    tl_each_replaced_mapping(stacks->files, pid, ns, map_replaced, &(struct reading){stacks, pid, ns});
    struct tl_maps maps = tl_maps_open(pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);)
        if (maps.is_code) tl_stacks_map(stacks, pid, ns, &mapping);
}

static uint32_t add_node(struct tl_stacks *stacks, uint32_t caller, struct tl_code_location location,
                         bool truncated) {
    struct tl_unnamed_stack node = {location, caller, truncated && !caller ? TL_STACK_TRUNCATED : 0};
    struct tl_key key = {
        .numbers = {caller, location.kind << 1 | node.flags, (uintptr_t)location.owner, location.address}};
    uint64_t known = tl_intern_get(&stacks->nodes, key);
    if (known) return (uint32_t)known;
    tl_symbolizer_send(stacks->symbolizer, &(struct tl_symbolizer_job){TL_JOB_STACK_NODE, .node = node});
    tl_intern_set(&stacks->nodes, key, stacks->nodes.count + 1);
    return (uint32_t)stacks->nodes.count;
}

static struct tl_code_location location_of(const struct tl_address_space *space,
                                           const struct tl_code_range *range, uint64_t address) {
    if (!range) return (struct tl_code_location){.kind = TL_LOCATION_UNKNOWN};
    if (range->stubs || (range->file && range->file->is_agent))
        return (struct tl_code_location){.kind = TL_LOCATION_PROFILER};
    if (!range->file) return (struct tl_code_location){TL_LOCATION_JIT, space->jit, address};
    return (struct tl_code_location){TL_LOCATION_FILE, range->file, tl_code_range_address(range, address)};
}

/* The addresses come innermost first, and each lies within its instruction. */
static uint32_t add_addresses(struct tl_stacks *stacks, struct tl_address_space *space,
                              const uint64_t *addresses, size_t count, bool truncated) {
    const struct tl_code_range *range = NULL;
    uint32_t node = 0;
    for (bool in_profiler = false; count--;) {
        uint64_t address = addresses[count];
        if (!range || address < range->start || address >= range->end)
            range = tl_address_space_find(space, address);
        if (range && range->stubs && node)
            continue; /* a stub runs code of its function, which is in the stack already */
        struct tl_code_location location = location_of(space, range, address);
        if (location.kind == TL_LOCATION_JIT) {
            space->jit->is_in_a_stack = true;
            expect_jit_code(stacks, space);
        }
        if (!in_profiler || location.kind != TL_LOCATION_PROFILER)
            node = add_node(stacks, node, location, truncated);
        in_profiler = location.kind == TL_LOCATION_PROFILER;
    }
    return node;
}

/* The agent walks allocations' stacks on a spare stack, from which a sample cannot reach the program's. The
 * same goes for the steps of an attach, where the trampoline is the outermost stack frame. */
static bool is_wholly_in_agent(const struct tl_address_space *space, const uint64_t *addresses,
                               size_t count) {
    for (size_t i = 0; i < count - (count > 1); i++) {
        const struct tl_code_range *range = tl_address_space_find(space, addresses[i]);
        if (!range || !range->file || !range->file->is_agent) return false;
    }
    return count;
}

uint32_t tl_stacks_add(struct tl_stacks *stacks, const struct tl_raw_stack *stack) {
    uint32_t node = 0;
    if (stack->registers) {
        uint64_t addresses[MAX_DEPTH];
        struct tl_address_space *space = space_at(stacks, stack->pid, stack->ns);
        struct tl_walk walk = stack->registers->known >> TL_NATIVE_FP & 1
                                  ? tl_address_space_unwind(space, stack, addresses, MAX_DEPTH)
                                  : tl_unwind_finding_frame_pointer(space, stack, addresses, MAX_DEPTH);
        tl_event_cost_take_sample(stacks->event_cost, space, addresses, walk.count, stack->ns,
                                  stack->period_ns);
        bool is_cut = walk.end != TL_WALK_WHOLE && !is_wholly_in_agent(space, addresses, walk.count);
        node = add_addresses(stacks, space, addresses, walk.count, is_cut);
    }
    /* All but the innermost are return addresses. */
    for (size_t i = stack->kernel_count; i--;)
        node = add_node(stacks, node,
                        (struct tl_code_location){TL_LOCATION_KERNEL, NULL, stack->kernel[i] - !!i}, false);
    return node;
}

void tl_stacks_write(struct tl_stacks *stacks, const struct tl_event *event) {
    struct tl_symbolizer_job job = {TL_JOB_EVENT, .sent_ns = tl_monotonic_ns(), .event = *event};
    tl_event_copy_data(&job.event);
    tl_symbolizer_send(stacks->symbolizer, &job);
}

void tl_stacks_progress(struct tl_stacks *stacks, struct tl_progress_record progress) {
    tl_symbolizer_send(
        stacks->symbolizer,
        &(struct tl_symbolizer_job){TL_JOB_PROGRESS, .sent_ns = tl_monotonic_ns(), .progress = progress});
}
