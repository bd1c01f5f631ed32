/* A loop of six different jobs. One of them does PLANTED percent of its usual work. */
#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 2000, STEPS = 8000, CELLS = 4096 };

static volatile uint64_t cells[CELLS];

#define JOB(name, step)                                                                                      \
    __attribute__((noinline)) static uint64_t name(uint64_t value, long steps) {                             \
        for (long i = 0; i < steps; i++) value = (step);                                                     \
        return value;                                                                                        \
    }

JOB(job_multiply, value * 6364136223846793005U + 1)
JOB(job_shift, (value ^ (value >> 7)) + 3)
JOB(job_divide, value / (uint64_t)(i + 2) + UINT32_MAX)
JOB(job_load, value + cells[value % CELLS] + 1)
JOB(job_store, cells[i % CELLS] = value + 7)
JOB(job_planted, (value ^ (value >> 13)) * 31 + 5)

int main(void) {
    const char *percent = getenv("PLANTED");
    long planted = percent ? STEPS * strtol(percent, NULL, 10) / 100 : STEPS;
    uint64_t value = 1;
    for (int round = 0; round < ROUNDS; round++) {
        value = job_divide(job_shift(job_multiply(value, STEPS), STEPS), STEPS / 4);
        value = job_planted(job_store(job_load(value, STEPS), STEPS), planted);
    }
    cells[0] = value;
    return 0;
}
