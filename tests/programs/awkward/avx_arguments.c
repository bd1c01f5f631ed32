// 256-bit vectors are passed and returned in registers (needs a processor with AVX).
// processor: x86_64
// build: -mavx
// exit: 0
// calls: blend 100000
#include <immintrin.h>
#include <stdio.h>

__attribute__((noipa)) __m256d blend(__m256d a, __m256d b, __m256d c) {
    return _mm256_add_pd(_mm256_mul_pd(a, b), c);
}

int main(void) {
    __m256d total = _mm256_setzero_pd();
    for (int i = 0; i < 100000; i++) total = blend(_mm256_set1_pd(i), _mm256_set_pd(1, 2, 3, 4), total);
    printf("%.0f %.0f %.0f %.0f\n", total[0], total[1], total[2], total[3]);
}
