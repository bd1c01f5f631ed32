// A parallel region in which one thread is late. GCC's runtime makes its futex calls itself. See cases.h.
// build: -fopenmp -fno-optimize-sibling-calls
#include "cases.h"

int omp_get_thread_num(void); // clang, which lints this, may have no omp.h

static void start_team(void) {
#pragma omp parallel num_threads(3)
    take_role(omp_get_thread_num() == 1 ? CULPRIT : omp_get_thread_num() ? BYSTANDER : VICTIM);
}

static void run_region(void) {
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() == 1) slow_work();
}

static const struct stall stalls[] = {{"region", start_team, run_region}};
PLANT_FROM(stalls)

int main(int argc, char **argv) {
    (void)argc;
    return run_cases(argv);
}
