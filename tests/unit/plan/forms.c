/* A form that is remembered is the one that decoding would give. */
#include "code/plan/x86_64/forms.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void assert_same_forms(struct tl_map *known, const uint8_t *code, size_t size) {
    struct tl_x86_form fresh = tl_form_of(NULL, code, size), kept = tl_form_of(known, code, size);
#define SAME(field) assert_int_equal(kept.field, fresh.field)
    SAME(size), SAME(flow), SAME(opcode_at), SAME(displacement_at), SAME(displacement_size);
    SAME(immediate_at), SAME(immediate_size), SAME(is_immediate_signed), SAME(is_direct);
    SAME(has_reference), SAME(movable), SAME(takes_address), SAME(is_filler), SAME(is_push), SAME(is_pop);
    SAME(through_register), SAME(is_addition);
}

/* Few starts, so that each head comes again with other bytes after it. */
static void whatever_follows_the_head(void **state) {
    (void)state;
    static const uint8_t common[] = {0x0f, 0x48, 0x66, 0x67, 0xf3, 0xc4, 0xc5, 0x62,
                                     0x8f, 0x04, 0x05, 0x25, 0x38, 0xc7, 0xe8, 0xff};
    struct tl_map known = {0};
    unsigned seed = 1;
    for (int round = 0; round < 500000; round++) {
        uint8_t code[16];
        for (size_t i = 0; i < sizeof code; i++)
            code[i] = i < 4 && rand_r(&seed) % 3 ? common[rand_r(&seed) % 16] : (uint8_t)rand_r(&seed);
        assert_same_forms(&known, code, round % 8 ? sizeof code : (size_t)rand_r(&seed) % sizeof code);
    }
    assert_in_range(known.count, 1000, 250000);
    tl_map_release(&known);
}

static void an_opcode_may_follow_the_displacement(void **state) {
    (void)state;
    struct tl_map known = {0};
    uint8_t pfadd[8] = {0x0f, 0x0f, 0x40, 8, 0x9e}, invalid[8] = {0x0f, 0x0f, 0x40, 8, 0};
    assert_int_equal(tl_form_of(&known, pfadd, sizeof pfadd).size, 5);
    assert_int_equal(tl_form_of(&known, invalid, sizeof invalid).size, 0);
    tl_map_release(&known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_follows_the_head),
        cmocka_unit_test(an_opcode_may_follow_the_displacement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
