/* Unwind tables. An input is a module's .eh_frame_hdr and what follows it, and serves as the stack too. */
#include "core/unwind/walk.h"
#include "target.h"

#include <elf.h>

enum { MODULE = 0x10000, CODE = 0x1000, FUNCTION = 0x100, STACK = 0x7000, MOST_FUNCTIONS = 8 };

#define BYTES(text) text, sizeof(text) - 1

static void put_fde(struct tl_buffer *out, size_t cie, uint32_t start, const char *program, size_t size) {
    tl_put_u32(out, (uint32_t)(17 + size));
    tl_put_u32(out, (uint32_t)(out->size - cie));
    tl_put_u32(out, start - MODULE - (uint32_t)out->size);
    tl_put_u32(out, FUNCTION);
    tl_put(out, BYTES("\x04\x10\0\0\0")); /* its exception table */
    tl_put(out, program, size);
}

static void write_seeds(void) {
    static const struct {
        const char *bytes;
        size_t size;
    } programs[] = {
        /* push rbp; mov rbp, rsp; an early return between a remembered state and its restoring. */
        {BYTES("\x41\x0e\x10\x86\x02\x43\x0d\x06\x02\x20\x0a\x0c\x07\x08\x41\x0b\xc6")},
        /* The expression of a PLT. */
        {BYTES("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22")},
        /* A realigned stack: the CFA behind a pointer, registers by expressions, one of which branches. */
        {BYTES(
            "\x0f\x03\x76\x08\x06\x10\x06\x02\x76\x00\x16\x03\x07\x31\x28\x01\x00\x96\x23\x08\x09\x10\x03")},
    };
    struct tl_buffer out = {0};
    tl_put(&out, BYTES("\x01\x1b\x03\x3b"));
    tl_put_u32(&out, 8 + 8 * TL_COUNT(programs));
    tl_put_u32(&out, TL_COUNT(programs));
    size_t index = out.size;
    for (size_t i = 0; i < TL_COUNT(programs); i++) tl_put_u64(&out, 0);
    size_t cie = out.size;
    tl_put(&out,
           BYTES("\x1c\0\0\0\0\0\0\0\x01zPLR\0\x01\x78\x10\x07\x9b\0\0\0\0\x1b\x1b\x0c\x07\x08\x90\x01\0\0"));
    for (uint32_t i = 0; i < TL_COUNT(programs); i++) {
        tl_set_u32(&out, index + 8 * i, CODE + i * FUNCTION - MODULE);
        tl_set_u32(&out, index + 8 * i + 4, (uint32_t)out.size);
        put_fde(&out, cie, CODE + i * FUNCTION, programs[i].bytes, programs[i].size);
    }
    tl_put_u32(&out, 0);
    write_seed(out.bytes, out.size);
    tl_buffer_release(&out);
    /* An exception table with two call sites. */
    write_seed(BYTES("\xff\x9b\x0d\x01\x08\x04\x05\x20\x01\x10\x05\x00\x00"));
}

static bool find_module(void *frame, uint64_t address, struct tl_unwind_module *module) {
    module->frame = *(const struct tl_eh_frame *)frame;
    return address;
}

/* Any memory holds an address of code or of the stack, so that walks go on. */
static bool read_anywhere(void *context, uint64_t address, uint64_t *value) {
    (void)context;
    *value = address % 16 ? CODE + address * 37 % (3 * FUNCTION) : address + 64;
    return address >= STACK;
}

static void walk_from(struct tl_eh_frame *frame, uint64_t pc, const struct tl_memory *memory) {
    for (int is_arm = 0; is_arm < 2; is_arm++) {
        struct tl_unwind_cache_entry cache[4] = {0};
        struct tl_unwinder unwinder = {
            is_arm ? EM_AARCH64 : EM_X86_64, 0, find_module, frame, cache, TL_COUNT(cache)};
        struct tl_registers registers = {.pc = pc};
        for (unsigned i = 0; i < TL_REGISTER_COUNT; i++) tl_register_set(&registers, i, STACK);
        uint64_t addresses[6];
        struct tl_walk walk = tl_unwind(&unwinder, &registers, memory, addresses, TL_COUNT(addresses));
        REQUIRE(walk.count >= 1 && walk.count <= TL_COUNT(addresses) && addresses[0] == pc);
    }
}

static void count_pad(void *count, uint64_t owner, uint64_t pad) {
    (void)owner, (void)pad;
    ++*(size_t *)count;
}

static void run(const uint8_t *bytes, size_t size) {
    struct tl_region module = {bytes, size, MODULE};
    size_t pads = 0;
    tl_lsda_each_landing_pad(module, CODE, count_pad, &pads);
    REQUIRE(pads <= size);

    struct tl_eh_frame frame = {0};
    uint64_t offset = tl_eh_frame_read_header(&frame, module) - MODULE;
    frame.records =
        offset < size ? (struct tl_region){bytes + offset, size - offset, MODULE + offset} : module;
    struct tl_memory memories[] = {{.stack = {bytes, size, STACK}}, {.read = read_anywhere}};
    struct tl_fde fde = {0};
    for (size_t position = 0, i = 0; i < MOST_FUNCTIONS && tl_eh_frame_next(&frame, &position, &fde); i++) {
        REQUIRE(fde.start <= fde.end && position <= size);
        if (!fde.start) continue;
        walk_from(&frame, fde.start, &memories[0]);
        walk_from(&frame, TL_MAX(fde.end - 1, fde.start), &memories[1]);
    }
}

const struct target eh_frame_target = {"eh_frame", write_seeds, .run = run};
