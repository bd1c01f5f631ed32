/* Hand-written unwind information, for what this machine's compilers do not emit. */
#include "core/base/buffer.h"
#include "core/unwind/walk.h"

#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { STACK = 0x7000, LEAF = 0x1000, SIGNING = 0x1100, START = 0x1200, JIT = 0x1300, CODE_END = 0x1400 };

#define BYTES(text) text, sizeof(text) - 1

static void put_fde(struct tl_buffer *records, uint64_t start, const char *program, size_t size) {
    tl_put_u32(records, (uint32_t)(20 + size));
    tl_put_u32(records, (uint32_t)records->size);
    tl_put_u64(records, start);
    tl_put_u64(records, 0x100);
    tl_put(records, program, size);
}

static struct tl_buffer aarch64_records(void) {
    struct tl_buffer records = {0};
    /* A CIE: instructions of 4 bytes, slots of -8, the return address in x30, CFA = sp. */
    tl_put(&records, BYTES("\x0c\0\0\0\0\0\0\0\x01\0\x04\x78\x1e\x0c\x1f\0"));
    put_fde(&records, LEAF, BYTES("\0"));
    /* paciasp; stp x29, x30, [sp, -32]! */
    put_fde(&records, SIGNING, BYTES("\x41\x2d\x41\x0e\x20\x9d\x04\x9e\x03"));
    put_fde(&records, START, BYTES("\x07\x1e"));
    return records;
}

static bool find(void *context, uint64_t address, struct tl_unwind_module *module) {
    const struct tl_buffer *records = context;
    module->frame.records = (struct tl_region){records->bytes, records->size, 0};
    return address >= LEAF && address < CODE_END;
}

static void aarch64_stacks_are_walked(void **state) {
    (void)state;
    const uint64_t signature = 0x002aULL << 48;
    /* A leaf, called by JIT code whose frame record is not at the top of its frame, called by SIGNING. */
    uint64_t stack[] = {STACK + 32, SIGNING + 0x20, 1, 2, 0, signature | (START + 8), 3, 4};
    struct tl_buffer records = aarch64_records();
    struct tl_unwind_cache_entry cache[2] = {0};
    struct tl_unwinder unwinder = {EM_AARCH64, 0xffffULL << 48, find, &records, cache, TL_COUNT(cache)};
    struct tl_memory memory = {.stack = {(const uint8_t *)stack, sizeof stack, STACK}};
    struct tl_registers registers = {.pc = LEAF + 4};
    tl_register_set(&registers, TL_AARCH64_SP, STACK);
    tl_register_set(&registers, TL_AARCH64_FP, STACK);
    tl_register_set(&registers, TL_AARCH64_LR, JIT + 8);
    uint64_t found[8], expected[] = {LEAF + 4, JIT + 7, SIGNING + 0x1f, START + 7};
    struct tl_walk walk = tl_unwind(&unwinder, &registers, &memory, found, TL_COUNT(found));
    assert_int_equal(walk.end, TL_WALK_WHOLE);
    assert_int_equal(walk.count, TL_COUNT(expected));
    assert_memory_equal(found, expected, sizeof expected);

    stack[1] = 0xbad000;
    walk = tl_unwind(&unwinder, &registers, &memory, found, TL_COUNT(found));
    assert_int_equal(walk.end, TL_WALK_CUT);
    assert_int_equal(walk.count, 2);
    tl_buffer_release(&records);
}

static void rules_change_after_their_instruction(void **state) {
    (void)state;
    struct tl_buffer records = aarch64_records();
    struct tl_eh_frame frame = {.records = {records.bytes, records.size, 0}};
    struct tl_fde fde;
    struct tl_row row;
    assert_true(tl_eh_frame_find(&frame, SIGNING, &fde));
    for (unsigned instruction = 0; instruction < 3; instruction++) {
        assert_true(tl_fde_row(&fde, SIGNING + 4 * instruction, &row));
        assert_int_equal(row.return_is_signed, instruction >= 1);
        assert_int_equal(row.cfa.offset, instruction == 2 ? 32 : 0);
    }
    assert_int_equal(row.registers[TL_AARCH64_LR].offset, -24);
    assert_false(tl_eh_frame_find(&frame, JIT, &fde));
    tl_buffer_release(&records);
}

static bool evaluate(const char *code, size_t size, uint64_t pc, uint64_t *result) {
    struct tl_rule rule = {.expression = (const uint8_t *)code, .expression_size = (uint32_t)size};
    struct tl_registers registers = {0};
    tl_register_set(&registers, TL_X86_64_SP, STACK);
    tl_register_set(&registers, TL_X86_64_PC, pc);
    return tl_evaluate(&rule, &registers, &(struct tl_memory){0}, NULL, result);
}

static void a_plt_entry_has_pushed_in_its_last_bytes(void **state) {
    (void)state;
    for (uint64_t offset = 0, cfa; offset < 16; offset++) {
        /* rsp + 8 + (((rip & 15) >= 11) << 3) */
        assert_true(evaluate(BYTES("\x77\x08\x80\0\x3f\x1a\x3b\x2a\x33\x24\x22"), LEAF + offset, &cfa));
        assert_int_equal(cfa, STACK + (offset >= 11 ? 16 : 8));
    }
}

static void bad_expressions_fail(void **state) {
    (void)state;
    uint64_t result;
    assert_true(evaluate(BYTES("\x09\xfe\x35\x22"), 0, &result)); /* -2 + 5 */
    assert_int_equal(result, 3);
    assert_false(evaluate(BYTES("\x2f\xfd\xff"), 0, &result));     /* loops */
    assert_false(evaluate(BYTES("\x30\x2f\xfc\xff"), 0, &result)); /* overflows its stack */
    assert_false(evaluate(BYTES("\x30\x2f\x40\0"), 0, &result));   /* jumps out */
    assert_false(evaluate(BYTES("\x30\x22"), 0, &result));         /* lacks an operand */
    assert_false(evaluate(BYTES("\x73\0"), 0, &result));           /* an unknown register */
    assert_false(evaluate(BYTES("\x77\0\x06"), 0, &result));       /* memory that is not there */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aarch64_stacks_are_walked),
        cmocka_unit_test(rules_change_after_their_instruction),
        cmocka_unit_test(a_plt_entry_has_pushed_in_its_last_bytes),
        cmocka_unit_test(bad_expressions_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
