// Scalable vectors and predicates are passed in registers, which a system call cuts down to 128 bits.
// processor: aarch64
// build: -march=armv8.2-a+sve
// exit: 0
// calls: blend 20000
#include <arm_sve.h>
#include <stdio.h>
#include <sys/auxv.h>

__attribute__((noipa)) svfloat64_t blend(svbool_t lanes, svfloat64_t total, svfloat64_t a) {
    return svmla_x(svptrue_b64(), svadd_m(lanes, total, a), a, 2.0);
}

__attribute__((noipa)) static double run(void) {
    svfloat64_t total = svdup_f64(0);
    for (int i = 0; i < 20000; i++)
        total = blend(svwhilelt_b64(0, i % 9), total, svcvt_f64_x(svptrue_b64(), svindex_s64(i, 3)));
    return svaddv(svptrue_b64(), total);
}

int main(void) {
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE)) return 77;
    printf("%.0f\n", run());
}
