// C++ exceptions cross several frames, run destructors and are rethrown.
// build:
// exit: 0
// calls: thrower 300
// calls: guarded 300
// calls: rethrower 300
// calls: cleanup 300
// calls: after_catch 200
#include <cstdio>
#include <stdexcept>

static unsigned long sum;

extern "C" __attribute__((noipa)) void cleanup(int i) {
    sum = sum * 31 + i;
}
extern "C" __attribute__((noipa)) void after_catch(int i) {
    sum = sum * 7 + i;
}

struct Guard {
    int value;
    ~Guard() {
        cleanup(value);
    }
};

extern "C" __attribute__((noipa)) int thrower(int i) {
    if (i % 3 == 0) throw std::runtime_error("three");
    if (i % 3 == 1) throw i;
    return i;
}

extern "C" __attribute__((noipa)) int guarded(int i) {
    Guard guard{i};
    return thrower(i) + 1;
}

extern "C" __attribute__((noipa)) int rethrower(int i) {
    try {
        return guarded(i) + 1;
    } catch (int) {
        sum += 5;
        throw;
    }
}

int main() {
    for (int i = 0; i < 300; i++) {
        try {
            int result = rethrower(i);
            sum += result;
        } catch (const std::exception &error) {
            after_catch(error.what()[0]);
        } catch (int value) {
            after_catch(value);
        }
    }
    std::printf("%lu\n", sum);
}
