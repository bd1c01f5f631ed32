/* The decoder and relocator for AArch64, on words from the GNU assembler. */
#include "code/plan/stubs.h"
#include "core/base/compiler.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define HERE 0x11ff8
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__})

static struct tl_module *module_of(const uint32_t *words, size_t size) {
    static struct tl_segment segment;
    static struct tl_module module;
    segment = (struct tl_segment){HERE, size, (const uint8_t *)words, .executable = true};
    module = (struct tl_module){.segments = {.items = &segment, .count = 1}};
    return &module;
}

/* The last of the words. */
static struct tl_instruction decode(const uint32_t *words, size_t size) {
    struct tl_instruction instruction;
    assert_true(tl_decode(module_of(words, size), HERE + size - 4, UINT64_MAX, &instruction));
    return instruction;
}

static struct tl_probes no_probes(const void *context, const struct tl_move *move) {
    (void)context;
    (void)move;
    return (struct tl_probes){0};
}

#define B 0x14000000
#define BACK                                                                                                 \
    { B, HERE + 4 }

/* Each word of a copy comes with the address at which the guest is to aim it, if any. */
static const struct relocation {
    uint32_t word;
    struct {
        uint32_t word;
        uint64_t address;
    } copy[6];
} relocations[] = {
    {0x8b020020, {{0x8b020020, 0}, BACK}},                        /* add x0, x1, x2 */
    {0xd65f0bff, {{0xd65f0bff, 0}}},                              /* retaa */
    {0x70000043, {{0x90000003, 0x12003}, {0x91000c63, 0}, BACK}}, /* adr x3, .+11: adrp; add x3, x3, 3 */
    {0x1000005f, {BACK}},                                         /* adr xzr, .+8 */
    {0xf0fffff1, {{0x90000011, 0x10000}, BACK}},                  /* adrp x17, .-4096 */
    {0x98ffffe1, {{0x90000001, 0x11ff4}, {0x913fd021, 0}, {0xb9800021, 0}, BACK}}, /* ldrsw x1, .-4 */
    {0xd8000040, {BACK}},                                                          /* prfm pldl1keep, .+8 */
    /* ldr q2, .+8: stp x16, x30, [sp, -32]!; adrp x16; add; ldr q2, [x16]; ldp x16, x30, [sp], 32 */
    {0x9c000042,
     {{0xa9be7bf0, 0}, {0x90000010, 0x12000}, {0x91000210, 0}, {0x3dc00202, 0}, {0xa8c27bf0, 0}, BACK}},
    {0x17fffc00, {{B, HERE - 4096}}},                                         /* b .-4096 */
    {0x5400020e, {{B, HERE + 64}}},                                           /* b.al .+64 */
    {0x94000010, {{0x9000001e, HERE + 4}, {0x913ff3de, 0}, {B, HERE + 64}}},  /* bl .+64 */
    {0xd63f0060, {{0x9000001e, HERE + 4}, {0x913ff3de, 0}, {0xd61f0060, 0}}}, /* blr x3 */
    {0x54fffe03, {{0x54000043, 0}, {B + 2, 0}, {B, HERE - 64}, BACK}},        /* b.lo .-64 */
    {0xb5000205, {{0xb5000045, 0}, {B + 2, 0}, {B, HERE + 64}, BACK}},        /* cbnz x5, .+64 */
    {0xb6fffe07, {{0xb6f80047, 0}, {B + 2, 0}, {B, HERE - 64}, BACK}},        /* tbz x7, 63, .-64 */
};

static void check_relocation(const struct relocation *relocation) {
    struct tl_move move = {decode(&relocation->word, 4), .target = TL_NO_STEP};
    assert_true(move.instruction.movable);
    struct tl_assembly assembly;
    tl_assembly_start(&assembly, module_of(&relocation->word, 4));
    tl_put_stub(&assembly, &(struct tl_layout){{.items = &move, .count = 1}},
                &(struct tl_probe_source){.before = no_probes, .arriving = no_probes, .leaving = no_probes});
    size_t at = sizeof(struct tl_area_header), fixup = 0;
    for (size_t i = 0; i < TL_COUNT(relocation->copy) && relocation->copy[i].word; i++, at += 4) {
        assert_true(at < assembly.area.size);
        assert_memory_equal(assembly.area.bytes + at, &relocation->copy[i].word, 4);
        bool is_aimed = fixup < assembly.fixups.count && assembly.fixups.items[fixup].offset == at;
        assert_int_equal(is_aimed ? assembly.fixups.items[fixup++].address : 0, relocation->copy[i].address);
    }
    assert_int_equal(assembly.area.size, at);
    assert_int_equal(assembly.patch_points.items[0].address, HERE);
    tl_free(tl_assembly_finish(&assembly));
}

static void instructions_do_the_same_elsewhere(void **state) {
    (void)state;
    for (size_t i = 0; i < TL_COUNT(relocations); i++) check_relocation(&relocations[i]);
}

static void some_cannot_move(void **state) {
    (void)state;
    assert_false(decode(WORDS(0xd4000001)).movable); /* svc 0 */
    assert_false(decode(WORDS(0xd4207d00)).movable); /* brk 1000 */
    assert_false(decode(WORDS(0xd63f03c0)).movable); /* blr x30 */
    assert_false(decode(WORDS(0xd73f0822)).movable); /* blraa x1, x2 */
    struct tl_instruction instruction;
    assert_false(tl_decode(module_of(WORDS(0xd503201f, 0xd503201f)), HERE + 2, UINT64_MAX, &instruction));
    assert_false(tl_decode(module_of(WORDS(0xd503201f)), HERE, HERE + 3, &instruction));
}

static void neighbours_explain_an_instruction(void **state) {
    (void)state;
    /* adrp x1, .+4096; nop; add x0, x1, 16 */
    assert_int_equal(decode(WORDS(0xb0000001, 0xd503201f, 0x91004020)).reference, 0x12010);
    assert_true(decode(WORDS(0xa8c17bfd, 0xd61f0020)).follows_epilogue);  /* ldp x29, x30, [sp], 16; br x1 */
    assert_false(decode(WORDS(0xa9417bfd, 0xd61f0020)).follows_epilogue); /* ldp x29, x30, [sp, 16]; br x1 */
    /* bti c; adrp x16, .+4096; ldr x17, [x16, 24]; add x16, x16, 24; br x17 */
    assert_int_equal(
        tl_plt_slot(module_of(WORDS(0xd503245f, 0xb0000010, 0xf9400e11, 0x91006210, 0xd61f0220)), HERE),
        0x12018);
}

static void only_exclusive_accesses_pair_up(void **state) {
    (void)state;
    assert_true(decode(WORDS(0xc85ffc20)).loads_exclusive);   /* ldaxr x0, [x1] */
    assert_true(decode(WORDS(0xc8220c20)).stores_exclusive);  /* stxp w2, x0, x3, [x1] */
    assert_false(decode(WORDS(0xc8dffc20)).loads_exclusive);  /* ldar x0, [x1] */
    assert_false(decode(WORDS(0x48207c82)).stores_exclusive); /* casp x0, x1, x2, x3, [x4] */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_do_the_same_elsewhere),
        cmocka_unit_test(some_cannot_move),
        cmocka_unit_test(neighbours_explain_an_instruction),
        cmocka_unit_test(only_exclusive_accesses_pair_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
