#include "recorder/stacks/stack_writer.h"

#include "code/plan/survey.h"
#include "code/plan/twins.h"
#include "code/symbols/kernel.h"
#include "code/symbols/lines.h"
#include "core/base/text.h"

/* The stack frames of one location, outermost first. */
struct run {
    uint32_t first, count;
};

struct jit_frame {
    uint32_t id;
    const struct tl_jit *jit;
    uint64_t address, first_time, last_time;
    const char *name; /* as written */
};

struct tl_stack_writer {
    struct tl_sink *sink;
    struct tl_intern locations; /* to an index + 1 into `runs`, or for a JIT's into `jit_frames` */
    TL_ARRAY(struct run) runs;
    TL_ARRAY(struct jit_frame) jit_frames;
    struct tl_map stacks;
    uint32_t frame_count; /* the last id that was used, of those reserved */
    struct tl_kernel_symbols *kernel;
    uint32_t kernel_module;
};

void tl_warn_of_names(struct tl_sink *sink, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    tl_sink_lock(sink);
    tl_sink_warn(sink, text);
    tl_sink_unlock(sink);
    tl_free(text);
}

struct tl_stack_writer *tl_stack_writer_new(struct tl_sink *sink) {
    struct tl_stack_writer *stack_writer = TL_NEW(struct tl_stack_writer);
    stack_writer->sink = sink;
    return stack_writer;
}

void tl_stack_writer_free(struct tl_stack_writer *stack_writer) {
    tl_intern_release(&stack_writer->locations);
    tl_map_release(&stack_writer->stacks);
    TL_RELEASE(&stack_writer->runs);
    TL_RELEASE(&stack_writer->jit_frames);
    tl_kernel_symbols_free(stack_writer->kernel);
    tl_free(stack_writer);
}

/* Reserves ids for the next stack frames, since other threads number stack frames too. */
static void reserve_ids(struct tl_stack_writer *stack_writer, size_t count) {
    struct tl_catalog_writer *catalog = tl_sink_lock(stack_writer->sink);
    stack_writer->frame_count = catalog->last_stack_frame;
    catalog->last_stack_frame += (uint32_t)count;
    tl_sink_unlock(stack_writer->sink);
}

/* Gives the record the next id unless it has one. */
static void write_frame(struct tl_stack_writer *stack_writer, struct tl_stack_frame_record record) {
    if (!record.id) record.id = ++stack_writer->frame_count;
    tl_write_stack_frame(tl_sink_lock(stack_writer->sink)->writer, &record);
    tl_sink_unlock(stack_writer->sink);
}

static uint32_t write_module(struct tl_stack_writer *stack_writer, struct tl_module_record record) {
    struct tl_catalog_writer *catalog = tl_sink_lock(stack_writer->sink);
    if (!record.id) record.id = ++catalog->last_module;
    tl_write_module(catalog->writer, &record);
    tl_sink_unlock(stack_writer->sink);
    return record.id;
}

static uint32_t module_of(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file) {
    if (!file->capture_id)
        file->capture_id =
            write_module(stack_writer, (struct tl_module_record){0, tl_basename(file->disk.path),
                                                                 file->disk.path, file->build_id});
    return file->capture_id;
}

uint32_t tl_stack_writer_module(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file) {
    pthread_mutex_lock(&file->files->naming);
    uint32_t id = module_of(stack_writer, file);
    pthread_mutex_unlock(&file->files->naming);
    return id;
}

/* Call it when a file is about to get its first stack frame. It also warns if the file cannot be read. */
static void write_file_module(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file) {
    file->has_module_record = true;
    if (!file->module) {
        tl_warn_of_names(stack_writer->sink, "%s, so its functions have no names and stacks may stop at them",
                         file->fault);
        return;
    }
    struct tl_error error;
    if (!file->is_held_briefly && tl_module_fetch_debug_file(file->module, &error))
        tl_warn_of_names(stack_writer->sink, "%s", error.message);
    file->capture_id =
        write_module(stack_writer, (struct tl_module_record){file->capture_id, file->module->name,
                                                             file->disk.path, file->build_id});
}

/* Writes the other names of the function that holds the address, if the linker has folded several into it.
 * `line` has its first name. */
static void write_twins(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file, uint64_t address,
                        const struct tl_source_line *line) {
    uint32_t index = tl_function_index(file->module, address);
    if (index == TL_NO_FUNCTION || tl_map_get(&file->twins_written, index)) return;
    tl_map_set(&file->twins_written, index, 1);
    const struct tl_function *function = &tl_module_functions(file->module)->items[index];
    struct tl_twins twins = {0};
    tl_choices_read(&file->choices, file->module);
    tl_twins_add(&twins, file->module, &file->choices, index,
                 function->symbol_count ? function->symbols[0] : NULL);
    TL_EACH (name, &twins.names) {
        struct tl_remark_record remark = {TL_REMARK_TWIN, 0,    file->capture_id, line->function,
                                          line->symbol,   *name};
        tl_write_remark(tl_sink_lock(stack_writer->sink)->writer, &remark);
        tl_sink_unlock(stack_writer->sink);
    }
    tl_twins_release(&twins);
}

/* Returns how many stack frames it wrote: one, and one more for each inlined function. */
static size_t write_locked_frames(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file,
                                  uint64_t address) {
    if (!file->has_module_record) write_file_module(stack_writer, file);
    struct tl_stack_frame_record record = {.module = module_of(stack_writer, file), .address = address};
    if (!file->module) {
        char *name = tl_format("[%s]", tl_basename(file->disk.path));
        record.function = name;
        reserve_ids(stack_writer, 1);
        write_frame(stack_writer, record);
        tl_free(name);
        return 1;
    }
    struct tl_source_line lines[TL_MAX_INLINING];
    size_t count = tl_module_lines(file->module, address, lines);
    write_twins(stack_writer, file, address, lines);
    reserve_ids(stack_writer, count);
    for (size_t i = 0; i < count; i++) {
        record.flags = i ? TL_STACK_FRAME_INLINED : 0;
        record.function = lines[i].function;
        record.symbol = lines[i].symbol;
        record.file = lines[i].file;
        record.line = lines[i].line;
        write_frame(stack_writer, record);
        tl_free(lines[i].function);
        tl_free(lines[i].symbol);
    }
    const char *fault = tl_module_naming_fault(file->module);
    if (fault && !file->has_warned) tl_warn_of_names(stack_writer->sink, "%s %s", file->disk.path, fault);
    file->has_warned = fault;
    return count;
}

static size_t write_file_frames(struct tl_stack_writer *stack_writer, struct tl_mapped_file *file,
                                uint64_t address) {
    pthread_mutex_lock(&file->files->naming);
    size_t count = write_locked_frames(stack_writer, file, address);
    pthread_mutex_unlock(&file->files->naming);
    return count;
}

static void write_kernel_frame(struct tl_stack_writer *stack_writer, uint64_t address) {
    if (!stack_writer->kernel) {
        stack_writer->kernel = tl_kernel_symbols_read("/proc/kallsyms");
        stack_writer->kernel_module =
            write_module(stack_writer, (struct tl_module_record){.name = "[kernel]"});
        if (!tl_kernel_symbols_count(stack_writer->kernel))
            tl_warn_of_names(stack_writer->sink,
                             "the kernel's functions have no names, as /proc/kallsyms hides "
                             "their addresses; see the sysctl kernel.kptr_restrict");
    }
    const char *name = tl_kernel_symbol_at(stack_writer->kernel, address);
    write_frame(stack_writer, (struct tl_stack_frame_record){.flags = TL_STACK_FRAME_KERNEL,
                                                             .module = stack_writer->kernel_module,
                                                             .address = address,
                                                             .function = name ? name : "[kernel]"});
}

static struct tl_key key_of(const struct tl_code_location *location, const char *jit_name) {
    return (struct tl_key){
        .numbers = {location->kind, (uintptr_t)location->owner, location->address, (uintptr_t)jit_name}};
}

static struct run frames_of(struct tl_stack_writer *stack_writer, const struct tl_code_location *location) {
    struct tl_key key = key_of(location, NULL);
    uint64_t known = tl_intern_get(&stack_writer->locations, key);
    if (known) return stack_writer->runs.items[known - 1];
    uint32_t count = 1;
    if (location->kind != TL_LOCATION_FILE) reserve_ids(stack_writer, 1);
    if (location->kind == TL_LOCATION_FILE)
        count = (uint32_t)write_file_frames(stack_writer, location->owner, location->address);
    else if (location->kind == TL_LOCATION_KERNEL)
        write_kernel_frame(stack_writer, location->address);
    else
        write_frame(stack_writer,
                    (struct tl_stack_frame_record){
                        .address = location->address,
                        .function = location->kind == TL_LOCATION_PROFILER ? "[tickline]" : "[unknown]"});
    TL_PUSH(&stack_writer->runs, (struct run){stack_writer->frame_count + 1 - count, count});
    tl_intern_set(&stack_writer->locations, key, stack_writer->runs.count);
    return TL_LAST(&stack_writer->runs);
}

static void write_jit_frame(struct tl_stack_writer *stack_writer, const struct jit_frame *frame) {
    write_frame(stack_writer,
                (struct tl_stack_frame_record){.id = frame->id,
                                               .flags = TL_STACK_FRAME_JIT,
                                               .address = frame->address,
                                               .function = frame->name ? frame->name : "[jit]"});
}

static struct run jit_frame_of(struct tl_stack_writer *stack_writer, const struct tl_code_location *location,
                               uint64_t time) {
    const char *name = tl_jit_find(location->owner, location->address, time);
    struct tl_key key = key_of(location, name);
    uint64_t known = tl_intern_get(&stack_writer->locations, key);
    if (!known) {
        reserve_ids(stack_writer, 1);
        TL_PUSH(&stack_writer->jit_frames, (struct jit_frame){++stack_writer->frame_count, location->owner,
                                                              location->address, time, time, name});
        known = stack_writer->jit_frames.count;
        tl_intern_set(&stack_writer->locations, key, known);
        write_jit_frame(stack_writer, &TL_LAST(&stack_writer->jit_frames));
    }
    struct jit_frame *frame = &stack_writer->jit_frames.items[known - 1];
    frame->first_time = TL_MIN(frame->first_time, time);
    frame->last_time = TL_MAX(frame->last_time, time);
    return (struct run){frame->id, 1};
}

void tl_stack_writer_revise(struct tl_stack_writer *stack_writer) {
    TL_EACH (frame, &stack_writer->jit_frames) {
        const char *name = tl_jit_find(frame->jit, frame->address, frame->first_time);
        const char *last = tl_jit_find(frame->jit, frame->address, frame->last_time);
        if (name && (!last || strcmp(name, last) != 0)) name = NULL;
        if (name == frame->name) continue;
        frame->name = name;
        write_jit_frame(stack_writer, frame);
    }
}

static uint32_t push_frame(struct tl_stack_writer *stack_writer, uint32_t caller, uint32_t frame,
                           uint32_t flags) {
    uint64_t key = (uint64_t)caller << 32 | frame << 1 | (flags & TL_STACK_TRUNCATED);
    uint32_t id = (uint32_t)tl_map_get(&stack_writer->stacks, key);
    if (id) return id;
    struct tl_catalog_writer *catalog = tl_sink_lock(stack_writer->sink);
    id = ++catalog->last_stack;
    tl_map_set(&stack_writer->stacks, key, id);
    tl_write_stack(catalog->writer, &(struct tl_stack_record){id, caller, frame, flags});
    tl_sink_unlock(stack_writer->sink);
    return id;
}

uint32_t tl_stack_writer_push(struct tl_stack_writer *stack_writer, uint32_t caller,
                              const struct tl_code_location *location, uint32_t stack_flags, uint64_t time) {
    struct run run = location->kind == TL_LOCATION_JIT ? jit_frame_of(stack_writer, location, time)
                                                       : frames_of(stack_writer, location);
    for (uint32_t i = 0; i < run.count; i++)
        caller = push_frame(stack_writer, caller, run.first + i, i ? 0 : stack_flags);
    return caller;
}
