// Calls each function that tests/support/random_code.py made, with seeded registers and memory. It prints a
// line for each: a hash of what the function left, and how often it has counted a call.
#include <inttypes.h>
#include <stdio.h>

enum { MACHINE_WORDS = 20, DATA_WORDS = 16, INPUTS = 8 };

extern const uint64_t function_count;
extern void (*const functions[])(void);
extern uint64_t counts[], data[DATA_WORDS];
// Loads registers and flags from `machine`, calls, and stores them again.
void call_with(void (*function)(void), uint64_t *machine);

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

// Zeros and equal pairs must be common, or half of the conditions would never hold.
static uint64_t draw(uint64_t *seed) {
    *seed = mix(*seed, 0);
    return *seed >> 62 ? *seed : *seed % 2;
}

static uint64_t try_function(uint64_t index) {
    uint64_t hash = 0, seed = index, machine[MACHINE_WORDS];
    for (int input = 0; input < INPUTS; input++) {
        for (int i = 0; i < MACHINE_WORDS; i++) machine[i] = draw(&seed);
        for (int i = 0; i < DATA_WORDS; i++) data[i] = draw(&seed);
        call_with(functions[index], machine);
        for (int i = 0; i < MACHINE_WORDS; i++) hash = mix(hash, machine[i]);
        for (int i = 0; i < DATA_WORDS; i++) hash = mix(hash, data[i]);
    }
    return hash;
}

int main(void) {
    uint64_t hashes[function_count];
    for (uint64_t i = 0; i < function_count; i++) hashes[i] = try_function(i);
    for (uint64_t i = 0; i < function_count; i++)
        printf("f_%" PRIu64 " %" PRIx64 " %" PRIu64 "\n", i, hashes[i], counts[i]);
    return 0;
}
