// Exceptions with the unwinder linked into the program, so none of it can be interposed.
// build: -static-libstdc++ -static-libgcc
// exit: 0
// calls: descend 600
// calls: cleanup 600
#include <cstdio>

static unsigned long sum;

extern "C" __attribute__((noipa)) void cleanup(int depth) {
    sum = sum * 31 + depth;
}

struct Guard {
    int depth;
    ~Guard() {
        cleanup(depth);
    }
};

extern "C" __attribute__((noipa)) int descend(int depth, int value) {
    Guard guard{depth};
    if (depth == 0) throw value;
    return descend(depth - 1, value) + 1;
}

int main() {
    for (int i = 0; i < 100; i++) {
        try {
            descend(5, i);
        } catch (int value) {
            sum += value;
        }
    }
    std::printf("%lu\n", sum);
}
