#include "recorder/sources/blind_spots.h"

#include "core/format/tick/heap_marks.h"
#include "core/protocol/plan.h"

#include <string.h>

struct blind_spots {
    struct tl_sink *sink;
    struct tl_arena *arena;
    uint32_t wraps, told;
    bool only_waits, has_agent;
};

static const struct warning {
    uint32_t cause, wrap; /* a wrap of 0 is for any recording with hooks */
    const char *text;
} warnings[] = {
    {TL_UNSEEN_BARE_GO, 0,
     "a Go program without the C library cannot be hooked, so no pattern matches its functions; the programs "
     "that it runs are hooked"},
    {TL_UNSEEN_GO | TL_UNSEEN_BARE_GO, TL_WRAP_WAITS,
     "Go waits without the C library, so the capture has its time off the CPU, but not its waits and wakes"},
    {TL_UNSEEN_GO | TL_UNSEEN_BARE_GO, TL_WRAP_IO,
     "Go reads and writes without the C library, so --io lists only what a Go program's C code did"},
    {TL_UNSEEN_GO | TL_UNSEEN_BARE_GO, TL_WRAP_HEAP,
     "Go has a heap of its own, so --heap lists only what a Go program's C code allocated; use Go's "
     "runtime/pprof for the rest"},
    {TL_UNSEEN_PID_NAMESPACE, TL_WRAP_WAITS,
     "the capture lacks the waits and wakes of processes in a pid namespace of their own; run tickline "
     "inside it"},
    {TL_UNSEEN_QUEUED_IO, TL_WRAP_IO,
     "a program uses io_uring or Linux AIO, and --io does not list what it reads and writes through those"},
};

static void step(void *state) {
    struct blind_spots *blind_spots = state;
    uint32_t causes = blind_spots->arena->unseen & ~blind_spots->told;
    if (!causes) return;
    blind_spots->told |= causes;
    tl_sink_lock(blind_spots->sink);
    for (const struct warning *warning = warnings; warning < warnings + TL_COUNT(warnings); warning++)
        if (causes & warning->cause &&
            (warning->wrap ? blind_spots->wraps & warning->wrap : !blind_spots->only_waits))
            tl_sink_warn(blind_spots->sink, warning->text);
    tl_sink_unlock(blind_spots->sink);
}

static bool is_go_program(const struct tl_arena *arena, uint32_t pid) {
    for (size_t i = 0; i < TL_MIN(arena->go_program_count, TL_COUNT(arena->go_programs)); i++)
        if (arena->go_programs[i] == pid) return true;
    return false;
}

/* Since 1.23, Go begins with a child that runs nothing, to learn what the kernel supports. */
static bool is_program_of_go(const struct tl_arena *arena, const struct tl_thread_table *thread_table,
                             const struct tl_thread_table_entry *latest) {
    const struct tl_thread_table_entry *first = latest;
    while (first->earlier) first = first->earlier;
    if (!is_go_program(arena, first->parent_pid)) return false;
    const struct tl_thread_table_entry *parent =
        tl_thread_table_process(thread_table, first->parent_pid, first->start);
    return first != latest || !parent || strcmp(parent->name, first->name) != 0;
}

/* No agent sees Go's exec, so none has counted the program that follows among those that it expects. */
static void expect_children_of_go(struct blind_spots *blind_spots) {
    tl_sink_lock(blind_spots->sink);
    const struct tl_thread_table *thread_table = tl_sink_thread_table(blind_spots->sink);
    for (size_t i = 0; i < thread_table->processes.capacity; i++) {
        const struct tl_thread_table_entry *process =
            (const struct tl_thread_table_entry *)(uintptr_t)thread_table->processes.entries[i].value;
        if (process && is_program_of_go(blind_spots->arena, thread_table, process))
            blind_spots->arena->programs_expected++;
    }
    tl_sink_unlock(blind_spots->sink);
}

static void stop(void *state) {
    struct blind_spots *blind_spots = state;
    step(blind_spots);
    if (blind_spots->arena->go_program_count && blind_spots->has_agent) expect_children_of_go(blind_spots);
    tl_free(blind_spots);
}

static void *start(struct tl_source_context *context) {
    struct blind_spots *blind_spots = TL_NEW(struct blind_spots);
    struct tl_arena *arena = context->options->view->arena;
    *blind_spots = (struct blind_spots){context->sink, arena, .wraps = arena->wraps,
                                        .only_waits = context->options->only_waits,
                                        .has_agent = context->options->filter};
    const char *how = context->options->is_running ? TL_ATTACHED : TL_LAUNCHED;
    struct tl_catalog_writer *catalog = tl_sink_lock(blind_spots->sink);
    if (blind_spots->wraps & TL_WRAP_HEAP) tl_write_metadata(catalog->writer, TL_HEAP_KEY, how);
    if (blind_spots->wraps & TL_WRAP_IO) tl_write_metadata(catalog->writer, TL_IO_KEY, how);
    if (blind_spots->wraps & TL_WRAP_WAITS && context->options->refuses_agent)
        tl_sink_warn(blind_spots->sink,
                     "the program is setuid, 32-bit or not linked with glibc, so the capture has its "
                     "time off the CPU, but not its waits and wakes");
    tl_sink_unlock(blind_spots->sink);
    return blind_spots;
}

const struct tl_source tl_blind_spots_source = {.start = start, .step = step, .stop = stop};
