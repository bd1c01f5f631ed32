// A program with no C++ runtime loads a library that throws and catches in its static constructor.
// build: -Wl,--as-needed
// build-shared: -shared -fPIC -DPLUGIN
// exit: 0
// calls: parse 10
// calls: farewell 1
#include <cstdio>
#ifdef PLUGIN
extern "C" __attribute__((noipa)) int parse(int i) {
    if (i % 2) throw i;
    return i * 1003;
}

extern "C" __attribute__((noipa)) void farewell(int sum) {
    std::printf("%d\n", sum);
}

static struct Settings {
    int sum = 0;
    Settings() {
        for (int i = 0; i < 10; i++) {
            try {
                sum += parse(i);
            } catch (int value) {
                sum -= value;
            }
        }
    }
    ~Settings() {
        farewell(sum);
    }
} settings;
#else
#include <dlfcn.h>

int main(int, char **argv) {
    char path[4096];
    std::snprintf(path, sizeof path, "%s.so", argv[0]);
    return !dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
}
#endif
