/* A cgroup and its throttling are found from samples of the kernel's files. */
#include "recorder/system/cgroup.h"
#include "core/base/text.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define V2_MOUNT "31 23 0:27 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNTS                                                                                            \
    "35 32 0:32 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"                                      \
    "33 32 0:30 /docker/ab /sys/fs/cgroup/cpu,cpuacct ro master:11 - cgroup cgroup rw,cpu,cpuacct\n"         \
    "42 32 0:39 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"

static void check_folder(const char *cgroups, const char *mountinfo, const char *expected) {
    bool is_v1 = false;
    char *path = tl_cgroup_path(cgroups, &is_v1);
    FILE *mounts = fmemopen((char *)mountinfo, strlen(mountinfo), "r");
    char *folder = path ? tl_cgroup_folder(mounts, path, is_v1) : NULL;
    assert_string_equal(folder ? folder : "none", expected);
    fclose(mounts);
    tl_free(folder);
    tl_free(path);
}

static void the_folder_is_found_in_either_version(void **state) {
    (void)state;
    check_folder("0::/system.slice/a:b.service\n", V2_MOUNT, "/sys/fs/cgroup/system.slice/a:b.service");
    check_folder("0::/a\n", "31 23 0:27 / /my\\040groups rw - cgroup2 none rw\n", "/my groups/a");
    check_folder("3:cpuset:/x\n2:cpu,cpuacct:/docker/ab/job\n0::/y\n", V1_MOUNTS,
                 "/sys/fs/cgroup/cpu,cpuacct/job");
    check_folder("3:cpuset:/x\n1:cpuacct:/z\n0::/y\n", V1_MOUNTS, "/sys/fs/cgroup/unified/y");
}

static void a_container_sees_only_its_own_part(void **state) {
    (void)state;
    check_folder("0::/\n", V2_MOUNT, "/sys/fs/cgroup");
    check_folder("2:cpu,cpuacct:/docker/ab\n", V1_MOUNTS, "/sys/fs/cgroup/cpu,cpuacct");
    check_folder("2:cpu,cpuacct:/docker\n", V1_MOUNTS, "none");
    check_folder("2:cpu,cpuacct:/docker/abc\n", V1_MOUNTS, "none");
    check_folder("0::/../other\n", V2_MOUNT, "none");
    check_folder("0::/\n", "31 23 0:27 /../.. /sys/fs/cgroup rw - cgroup2 none rw\n", "none");
}

static void both_versions_give_nanoseconds(void **state) {
    (void)state;
    struct tl_throttling v1 =
        tl_cgroup_throttling("nr_periods 9\nnr_throttled 3\nthrottled_time 250000123\n");
    struct tl_throttling v2 = tl_cgroup_throttling(
        "usage_usec 70\nuser_usec 60\nsystem_usec 10\nnr_periods 9\nnr_throttled 4\nthrottled_usec 250001\n");
    assert_true(v1.periods == 3 && v1.ns == 250000123);
    assert_true(v2.periods == 4 && v2.ns == 250001000);
}

static uint64_t period_with(const char *limit) {
    char folder[] = "/tmp/tickline-cgroup-XXXXXX";
    assert_non_null(mkdtemp(folder));
    char *path = tl_format("%s/cpu.max", folder);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(limit, file) >= 0 && !fclose(file));
    uint64_t period_ns = tl_cgroup_quota_period_ns(folder, false);
    assert_false(unlink(path) || rmdir(folder));
    tl_free(path);
    return period_ns;
}

static void only_a_quota_has_a_period(void **state) {
    (void)state;
    assert_int_equal(period_with("20000 50000\n"), 50000000);
    assert_int_equal(period_with("max 100000\n"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_folder_is_found_in_either_version),
        cmocka_unit_test(a_container_sees_only_its_own_part),
        cmocka_unit_test(both_versions_give_nanoseconds),
        cmocka_unit_test(only_a_quota_has_a_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
