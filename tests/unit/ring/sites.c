/* The table of sites that all of a recording's processes share. */
#include "core/ring/sites.h"
#include "rig.h"

static uint32_t add(const struct rig *rig, uint32_t line, const char *name) {
    return tl_shared_site_add(&rig->view, &(struct tl_shared_site){.line = line, .name_size = 1}, name, "");
}

static void a_site_takes_room_once_and_a_full_table_refuses_only_new_ones(void **state) {
    (void)state;
    struct rig rig = rig_start(false);
    for (int run = 0; run < 2; run++)
        for (uint32_t i = 0; i < TL_GUEST_SITES; i++)
            assert_int_equal(add(&rig, i / 2, i % 2 ? "b" : "a"), TL_FIRST_GUEST_SITE + i);
    assert_int_equal(add(&rig, 0, "c"), 0);
    struct tl_shared_site_copy copy;
    assert_true(tl_shared_site_read(&rig.view, add(&rig, 7, "b"), &copy));
    assert_int_equal(copy.site.line, 7);
    assert_string_equal(copy.name, "b");
    rig_finish(&rig);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_site_takes_room_once_and_a_full_table_refuses_only_new_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
