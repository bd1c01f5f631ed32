#include "recorder/stacks/stack_frames.h"

#include "code/plan/survey.h"
#include "code/plan/twins.h"
#include "code/symbols/kernel.h"
#include "code/symbols/lines.h"
#include "core/base/text.h"

/* The stack frames of one place, outermost first. */
struct run {
    uint32_t first, count;
};

struct jit_frame {
    uint32_t id;
    const struct tl_jit *jit;
    uint64_t address, first_time, last_time;
    const char *name; /* as written */
};

struct tl_frames {
    struct tl_sink *sink;
    struct tl_intern places; /* to an index + 1 into `runs`, or for a JIT's into `jit_frames` */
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

struct tl_frames *tl_frames_new(struct tl_sink *sink) {
    struct tl_frames *frames = TL_NEW(struct tl_frames);
    frames->sink = sink;
    return frames;
}

void tl_frames_free(struct tl_frames *frames) {
    tl_intern_release(&frames->places);
    tl_map_release(&frames->stacks);
    TL_RELEASE(&frames->runs);
    TL_RELEASE(&frames->jit_frames);
    tl_kernel_symbols_free(frames->kernel);
    tl_free(frames);
}

/* For the next stack frames. Other sources number theirs too. */
static void reserve_ids(struct tl_frames *frames, size_t count) {
    struct tl_catalog_writer *catalog = tl_sink_lock(frames->sink);
    frames->frame_count = catalog->last_stack_frame;
    catalog->last_stack_frame += (uint32_t)count;
    tl_sink_unlock(frames->sink);
}

/* Gives it the next id unless it has one. */
static void write_frame(struct tl_frames *frames, struct tl_stack_frame_record record) {
    if (!record.id) record.id = ++frames->frame_count;
    tl_write_stack_frame(tl_sink_lock(frames->sink)->writer, &record);
    tl_sink_unlock(frames->sink);
}

static uint32_t write_module(struct tl_frames *frames, struct tl_module_record record) {
    struct tl_catalog_writer *catalog = tl_sink_lock(frames->sink);
    if (!record.id) record.id = ++catalog->last_module;
    tl_write_module(catalog->writer, &record);
    tl_sink_unlock(frames->sink);
    return record.id;
}

uint32_t tl_frames_module(struct tl_frames *frames, struct tl_mapped_file *file) {
    if (!file->capture_id)
        file->capture_id = write_module(frames, (struct tl_module_record){0, tl_basename(file->disk.path),
                                                                          file->disk.path, file->build_id});
    return file->capture_id;
}

/* For a file that is about to get its first stack frame. */
static void introduce(struct tl_frames *frames, struct tl_mapped_file *file) {
    file->is_introduced = true;
    if (!file->module) {
        tl_warn_of_names(frames->sink, "%s, so its functions have no names and stacks may stop at them",
                         file->fault);
        return;
    }
    struct tl_error error;
    if (!file->is_held_briefly && tl_module_fetch_debug_file(file->module, &error))
        tl_warn_of_names(frames->sink, "%s", error.message);
    file->capture_id = write_module(frames, (struct tl_module_record){file->capture_id, file->module->name,
                                                                      file->disk.path, file->build_id});
}

/* Of the function that holds the address, which `line` names. */
static void write_twins(struct tl_frames *frames, struct tl_mapped_file *file, uint64_t address,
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
        tl_write_remark(tl_sink_lock(frames->sink)->writer, &remark);
        tl_sink_unlock(frames->sink);
    }
    tl_twins_release(&twins);
}

/* Returns how many. */
static size_t write_file_frames(struct tl_frames *frames, struct tl_mapped_file *file, uint64_t address) {
    if (!file->is_introduced) introduce(frames, file);
    struct tl_stack_frame_record record = {.module = tl_frames_module(frames, file), .address = address};
    if (!file->module) {
        char *name = tl_format("[%s]", tl_basename(file->disk.path));
        record.function = name;
        reserve_ids(frames, 1);
        write_frame(frames, record);
        tl_free(name);
        return 1;
    }
    struct tl_source_line lines[TL_MAX_INLINING];
    size_t count = tl_module_lines(file->module, address, lines);
    write_twins(frames, file, address, lines);
    reserve_ids(frames, count);
    for (size_t i = 0; i < count; i++) {
        record.flags = i ? TL_STACK_FRAME_INLINED : 0;
        record.function = lines[i].function;
        record.symbol = lines[i].symbol;
        record.file = lines[i].file;
        record.line = lines[i].line;
        write_frame(frames, record);
        tl_free(lines[i].function);
        tl_free(lines[i].symbol);
    }
    const char *fault = tl_module_naming_fault(file->module);
    if (fault && !file->has_warned) tl_warn_of_names(frames->sink, "%s %s", file->disk.path, fault);
    file->has_warned = fault;
    return count;
}

static void write_kernel_frame(struct tl_frames *frames, uint64_t address) {
    if (!frames->kernel) {
        frames->kernel = tl_kernel_symbols_read("/proc/kallsyms");
        frames->kernel_module = write_module(frames, (struct tl_module_record){.name = "[kernel]"});
        if (!tl_kernel_symbols_count(frames->kernel))
            tl_warn_of_names(frames->sink, "the kernel's functions have no names, as /proc/kallsyms hides "
                                           "their addresses; see the sysctl kernel.kptr_restrict");
    }
    const char *name = tl_kernel_symbol_at(frames->kernel, address);
    write_frame(frames, (struct tl_stack_frame_record){.flags = TL_STACK_FRAME_KERNEL,
                                                       .module = frames->kernel_module,
                                                       .address = address,
                                                       .function = name ? name : "[kernel]"});
}

static struct tl_key key_of(const struct tl_place *place, const char *jit_name) {
    return (struct tl_key){
        .numbers = {place->kind, (uintptr_t)place->owner, place->address, (uintptr_t)jit_name}};
}

static struct run frames_of(struct tl_frames *frames, const struct tl_place *place) {
    struct tl_key key = key_of(place, NULL);
    uint64_t known = tl_intern_get(&frames->places, key);
    if (known) return frames->runs.items[known - 1];
    uint32_t count = 1;
    if (place->kind != TL_PLACE_FILE) reserve_ids(frames, 1);
    if (place->kind == TL_PLACE_FILE)
        count = (uint32_t)write_file_frames(frames, place->owner, place->address);
    else if (place->kind == TL_PLACE_KERNEL)
        write_kernel_frame(frames, place->address);
    else
        write_frame(frames, (struct tl_stack_frame_record){
                                .address = place->address,
                                .function = place->kind == TL_PLACE_PROFILER ? "[tickline]" : "[unknown]"});
    TL_PUSH(&frames->runs, (struct run){frames->frame_count + 1 - count, count});
    tl_intern_set(&frames->places, key, frames->runs.count);
    return TL_LAST(&frames->runs);
}

static void write_jit_frame(struct tl_frames *frames, const struct jit_frame *frame) {
    write_frame(frames, (struct tl_stack_frame_record){.id = frame->id,
                                                       .flags = TL_STACK_FRAME_JIT,
                                                       .address = frame->address,
                                                       .function = frame->name ? frame->name : "[jit]"});
}

static struct run jit_frame_of(struct tl_frames *frames, const struct tl_place *place, uint64_t time) {
    const char *name = tl_jit_find(place->owner, place->address, time);
    struct tl_key key = key_of(place, name);
    uint64_t known = tl_intern_get(&frames->places, key);
    if (!known) {
        reserve_ids(frames, 1);
        TL_PUSH(&frames->jit_frames,
                (struct jit_frame){++frames->frame_count, place->owner, place->address, time, time, name});
        known = frames->jit_frames.count;
        tl_intern_set(&frames->places, key, known);
        write_jit_frame(frames, &TL_LAST(&frames->jit_frames));
    }
    struct jit_frame *frame = &frames->jit_frames.items[known - 1];
    frame->first_time = TL_MIN(frame->first_time, time);
    frame->last_time = TL_MAX(frame->last_time, time);
    return (struct run){frame->id, 1};
}

void tl_frames_revise(struct tl_frames *frames) {
    TL_EACH (frame, &frames->jit_frames) {
        const char *name = tl_jit_find(frame->jit, frame->address, frame->first_time);
        const char *last = tl_jit_find(frame->jit, frame->address, frame->last_time);
        if (name && (!last || strcmp(name, last) != 0)) name = NULL;
        if (name == frame->name) continue;
        frame->name = name;
        write_jit_frame(frames, frame);
    }
}

static uint32_t push_frame(struct tl_frames *frames, uint32_t caller, uint32_t frame, uint32_t flags) {
    uint64_t key = (uint64_t)caller << 32 | frame << 1 | (flags & TL_STACK_TRUNCATED);
    uint32_t id = (uint32_t)tl_map_get(&frames->stacks, key);
    if (id) return id;
    struct tl_catalog_writer *catalog = tl_sink_lock(frames->sink);
    id = ++catalog->last_stack;
    tl_map_set(&frames->stacks, key, id);
    tl_write_stack(catalog->writer, &(struct tl_stack_record){id, caller, frame, flags});
    tl_sink_unlock(frames->sink);
    return id;
}

uint32_t tl_frames_push(struct tl_frames *frames, uint32_t caller, const struct tl_place *place,
                        uint32_t stack_flags, uint64_t time) {
    struct run run =
        place->kind == TL_PLACE_JIT ? jit_frame_of(frames, place, time) : frames_of(frames, place);
    for (uint32_t i = 0; i < run.count; i++)
        caller = push_frame(frames, caller, run.first + i, i ? 0 : stack_flags);
    return caller;
}
