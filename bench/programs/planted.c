/* A loop of seven different jobs. PLANTED holds four percentages of the usual work: that of job_planted, of
 * every job, of the rare long calls of job_uneven, and of each round, whose extra work is in no job. */
#include <stdint.h>
#include <stdlib.h>

enum { ROUNDS = 1500, STEPS = 8000, CELLS = 4096, RARE = 25, LONG_CALL = 10 };

static volatile uint64_t cells[CELLS];
static long one = 100, all = 100, tail = 100, rounds = 100;

/* The salt keeps the compiler from folding a job and its unhooked twin into one. */
#define JOB(name, salt, step)                                                                                \
    __attribute__((noinline)) static uint64_t name(uint64_t value, long steps) {                             \
        for (long i = 0; i < steps; i++) value = (step);                                                     \
        return value + (salt);                                                                               \
    }
#define JOBS_NAMED(prefix, salt)                                                                             \
    JOB(prefix##_multiply, salt, value * 6364136223846793005U + 1)                                           \
    JOB(prefix##_shift, salt, (value ^ (value >> 7)) + 3)                                                    \
    JOB(prefix##_divide, salt, value / (uint64_t)(i + 2) + UINT32_MAX)                                       \
    JOB(prefix##_load, salt, value + cells[value % CELLS] + 1)                                               \
    JOB(prefix##_store, salt, cells[i % CELLS] = value + 7)                                                  \
    JOB(prefix##_planted, salt, (value ^ (value >> 13)) * 31 + 5)                                            \
    JOB(prefix##_uneven, salt, (value ^ (value >> 11)) * 33 + 1)                                             \
    static uint64_t each_##prefix(uint64_t value, long steps, int round) {                                   \
        value = prefix##_divide(prefix##_shift(prefix##_multiply(value, steps), steps), steps / 4);          \
        value = prefix##_planted(prefix##_store(prefix##_load(value, steps), steps), steps * one / 100);     \
        return prefix##_uneven(value, round % RARE ? steps / 2 : steps / 2 * LONG_CALL * tail / 100);        \
    }

JOBS_NAMED(job, 1)
JOBS_NAMED(unhooked, 2)

__attribute__((noinline)) static uint64_t run_round(uint64_t value, int round) {
    return each_unhooked(each_job(value, STEPS * all / 100, round), STEPS * (rounds - 100) / 100, round);
}

int main(void) {
    char *rest = getenv("PLANTED");
    long *percentages[] = {&one, &all, &tail, &rounds};
    for (size_t i = 0; rest && i < 4; i++) *percentages[i] = strtol(rest, &rest, 10);
    uint64_t value = 1;
    for (int round = 0; round < ROUNDS; round++) value = run_round(value, round);
    cells[0] = value;
    return 0;
}
