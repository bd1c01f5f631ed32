/* A function is written as a made-up address that a JIT map names, which suits inlined functions too and
 * needs no binary. Sysprof looks there only for user code, so the kernel's functions are bundled as symbols.
 */
#include "core/base/intern.h"
#include "core/base/text.h"
#include "output/export/sysprof/job.h"

#include <inttypes.h>
#include <stdlib.h>

enum { JIT_MAP_BYTES = 1 << 14 };

#define KERNEL_BASE 0xffff800000000000ULL

static void copy_jit_map(struct tl_sysprof_job *job, const struct tl_event *event) {
    struct tl_syscap_frame frame;
    if (!tl_source_frame(event, &frame) || frame.type != TL_SYSCAP_JIT_MAP) return;
    for (uint32_t i = 0; i < frame.count; i++)
        tl_syscap_put_jit_name(&job->items, tl_syscap_take_jit_name(&frame.items, frame.big_endian));
    tl_sysprof_write_items(job, &frame, frame.count);
}

static char *name_of(const struct tl_sysprof_job *job, const struct tl_stack_frame_record *function) {
    const char *module = tl_capture_module(job->capture, function->module)->name;
    if (*function->function) return tl_strdup(function->function);
    return tl_format("%s%s0x%" PRIx64, module, *module ? "+" : "", function->address);
}

static void make_jit_maps(struct tl_sysprof_job *job) {
    struct tl_syscap_frame frame = tl_sysprof_frame(job, TL_SYSCAP_JIT_MAP, 0, 0);
    struct tl_intern by_name = {0};
    size_t count = 0;
    TL_EACH (function, &tl_capture_catalog(job->capture)->stack_frames) {
        if (function->flags & TL_STACK_FRAME_KERNEL) continue;
        char *name = name_of(job, function);
        struct tl_key key = {{function->module}, {tl_key_text(name)}};
        uint64_t address = tl_intern_get(&by_name, key);
        if (!address) {
            address = TL_SYSCAP_FIRST_JIT_ADDRESS + by_name.count;
            tl_intern_set(&by_name, key, address);
            tl_syscap_put_jit_name(&job->items, (struct tl_syscap_jit_name){address, name});
            count++;
        }
        tl_free(name);
        tl_map_set(&job->jit_addresses, function->id, address);
        if (job->items.size < JIT_MAP_BYTES) continue;
        tl_sysprof_write_items(job, &frame, count);
        count = 0;
    }
    if (count) tl_sysprof_write_items(job, &frame, count);
    tl_intern_release(&by_name);
}

void tl_sysprof_write_jit_maps(struct tl_sysprof_job *job) {
    if (job->is_converted)
        tl_sysprof_walk(job, &TL_SELECT_ALL, TL_EVENT_BIT(TL_EVENT_SOURCE_FRAME), copy_jit_map);
    else
        make_jit_maps(job);
}

static uint64_t address_of(struct tl_sysprof_job *job, const struct tl_stack_frame_record *function,
                           uint32_t pid) {
    uint64_t address = tl_map_get(&job->jit_addresses, function->id);
    if (address) return address;
    address = job->is_converted || function->address >= KERNEL_BASE ? function->address
                                                                    : KERNEL_BASE + 2ULL * function->id;
    uint64_t key = (uint64_t)pid << 32 | function->id;
    if (!job->writes_symbols || !*function->function || function->flags & TL_STACK_FRAME_JIT ||
        tl_map_get(&job->noted_symbols, key))
        return address;
    tl_map_set(&job->noted_symbols, key, 1);
    const char *label = function->flags & TL_STACK_FRAME_KERNEL
                            ? "Kernel"
                            : tl_capture_module(job->capture, function->module)->name;
    TL_PUSH(&job->symbols, (struct tl_sysprof_symbol){address, pid, function->function, label});
    return address;
}

void tl_sysprof_write_stacked(struct tl_sysprof_job *job, struct tl_syscap_frame *frame, uint32_t stack) {
    bool was_in_kernel = false;
    const struct tl_stack_record *link = tl_capture_stack(job->capture, stack);
    for (; link->id && job->items.size / 8 < TL_SYSCAP_MAX_DEPTH;
         link = tl_capture_stack(job->capture, link->caller)) {
        const struct tl_stack_frame_record *function =
            tl_capture_stack_frame(job->capture, link->stack_frame);
        if (!function->address && strcmp(function->function, TL_SYSCAP_NO_STACK) == 0) continue;
        bool in_kernel = function->flags & TL_STACK_FRAME_KERNEL;
        /* Writes markers as the kernel does; Sysprof's call graph expects a sample to begin with one. */
        if (in_kernel != was_in_kernel || (!job->items.size && frame->type == TL_SYSCAP_SAMPLE))
            tl_put_u64(&job->items, in_kernel ? TL_SYSCAP_KERNEL_MARKER : TL_SYSCAP_USER_MARKER);
        was_in_kernel = in_kernel;
        tl_put_u64(&job->items, address_of(job, function, (uint32_t)frame->pid));
    }
    job->cut_stacks += link->id != 0;
    tl_sysprof_write_items(job, frame, job->items.size / 8);
}

static int compare_symbols(const void *left, const void *right) {
    const struct tl_sysprof_symbol *a = left;
    const struct tl_sysprof_symbol *b = right;
    return a->pid != b->pid ? TL_COMPARE(a->pid, b->pid) : TL_COMPARE(a->address, b->address);
}

/* Returns where the text is in the file. */
static uint32_t add_string(struct tl_buffer *file, struct tl_intern *offsets, const char *text) {
    size_t size = strlen(text) + 1;
    struct tl_key key = tl_text_key(text);
    if (!tl_intern_get(offsets, key)) {
        tl_intern_set(offsets, key, file->size);
        tl_put(file, text, size);
    }
    return (uint32_t)tl_intern_get(offsets, key);
}

void tl_sysprof_write_symbols(struct tl_sysprof_job *job) {
    enum { NAME_AT = 20, LABEL_AT = 24 };
    if (!job->symbols.count) return;
    TL_SORT(&job->symbols, compare_symbols);
    struct tl_buffer file = {0};
    TL_EACH (symbol, &job->symbols) {
        tl_put_u64(&file, symbol->address);
        tl_put_u64(&file, symbol->address + 1);
        tl_put_u32(&file, symbol->pid);
        tl_put_padding(&file, TL_SYSCAP_SYMBOL_SIZE, 0);
    }
    tl_put(&file, (uint8_t[TL_SYSCAP_SYMBOL_SIZE]){0}, TL_SYSCAP_SYMBOL_SIZE);
    struct tl_intern offsets = {0};
    for (size_t i = 0; i < job->symbols.count; i++) {
        size_t record = i * TL_SYSCAP_SYMBOL_SIZE;
        tl_set_u32(&file, record + NAME_AT, add_string(&file, &offsets, job->symbols.items[i].name));
        tl_set_u32(&file, record + LABEL_AT, add_string(&file, &offsets, job->symbols.items[i].label));
    }
    tl_sysprof_write_file(job, TL_SYSCAP_SYMBOLS, (struct tl_bytes){file.bytes, file.size}, true);
    tl_intern_release(&offsets);
    tl_buffer_release(&file);
}
