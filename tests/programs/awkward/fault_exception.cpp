// A signal handler throws, and the exception unwinds from a function's first instruction.
// build: -fnon-call-exceptions
// exit: 0
// calls: load 100
// calls: on_fault 50
// not-with: clang
#include <csignal>
#include <cstdio>

extern "C" __attribute__((noipa)) void on_fault(int signo) {
    throw signo;
}
extern "C" __attribute__((noipa)) int load(const int *pointer) {
    return *pointer * 1003 + 1;
}

int main() {
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    unsigned long sum = 0;
    for (int i = 0; i < 100; i++) {
        try {
            sum += load(i % 2 ? &i : nullptr);
        } catch (int signo) {
            sum = sum * 31 + signo;
        }
    }
    std::printf("%lu\n", sum);
}
