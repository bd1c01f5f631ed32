// Countable work, for programs whose subject is what goes on around it.
__attribute__((noipa)) unsigned long mix(unsigned long x) {
    return x * 1000003 + 7;
}

static inline unsigned long mix_times(unsigned long sum, int times) {
    for (int i = 0; i < times; i++) sum = mix(sum);
    return sum;
}
