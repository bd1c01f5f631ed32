// Throws, throws from a signal handler, or takes backtraces from wherever a timer interrupts. Prints how
// many went right, and how often the program itself was shown a module that is not there.
// build: -fnon-call-exceptions
#include <alloca.h>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <link.h>
#include <sys/time.h>
#include <unwind.h>

static volatile int traces, whole, strangers;
static _Unwind_Ptr outermost;

extern "C" __attribute__((noipa)) void thrower(int value) {
    throw value;
}

extern "C" __attribute__((noipa)) int load(const int *pointer) {
    return *pointer;
}

extern "C" __attribute__((noipa)) unsigned long step(unsigned long x) {
    return x * 1000003 + 7;
}

static _Unwind_Ptr outermost_frame() {
    _Unwind_Ptr last = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context *context, void *found) {
            if (_Unwind_GetIP(context)) *static_cast<_Unwind_Ptr *>(found) = _Unwind_GetIP(context);
            return _URC_NO_REASON;
        },
        &last);
    return last;
}

// As a program's own code might, it looks for unwind information, and leaves most of its data unset.
struct Found {
    int headers;
    const void *places[40];
};

static int find_headers(dl_phdr_info *info, size_t, void *found) {
    for (int i = 0; i < info->dlpi_phnum; i++)
        static_cast<Found *>(found)->headers += info->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME;
    strangers = strangers + (*info->dlpi_name == '[');
    return 0;
}

__attribute__((noipa)) static void visit_modules() {
    Found found;
    found.headers = 0;
    dl_iterate_phdr(find_headers, &found);
}

__attribute__((noipa)) static void step_at_depth(size_t bytes) {
    *static_cast<volatile char *>(alloca(bytes)) = 0;
    outermost = step(outermost);
}

static void on_timer(int) {
    if (traces == 500) return;
    whole = whole + (outermost_frame() == outermost);
    traces = traces + 1;
    visit_modules();
}

static int count_caught(int (*attempt)()) {
    int caught = 0;
    for (int i = 0; i < 50; i++) try {
            attempt();
        } catch (int) {
            caught++;
        }
    return caught;
}

int main(int argc, char **argv) {
    const char *wanted = argc > 1 ? argv[1] : "";
    if (strstr(wanted, "throw")) printf("%d\n", count_caught([] { return thrower(1), 0; }));
    struct sigaction action = {};
    action.sa_handler = thrower;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    if (strstr(wanted, "fault")) printf("%d\n", count_caught([] { return load(nullptr); }));
    if (!strstr(wanted, "trace")) return 0;
    // The hook leaves addresses of its stub all over the stack.
    for (size_t bytes = 16; bytes < 512; bytes += 16) step_at_depth(bytes), visit_modules();
    outermost = outermost_frame();
    signal(SIGALRM, on_timer);
    itimerval often = {{0, 300}, {0, 300}}, never = {};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (unsigned long x = 1; traces < 500;) x = step(x);
    setitimer(ITIMER_REAL, &never, nullptr);
    printf("%d %d\n", whole, strangers);
}
