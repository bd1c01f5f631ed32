// What crashes or misleads easy_profiler itself. Dumps to out.prof.
#include <easy/arbitrary_value.h>
#include <easy/profiler.h>

#include <csignal>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static void nest(int levels) {
    EASY_BLOCK("deep");
    if (levels > 1) nest(levels - 1);
}

static void leaves_one_open() {
    EASY_BLOCK("scoped");
    EASY_NONSCOPED_BLOCK("left open");
}

static void handle(int) {
    EASY_BLOCK("in handler");
}

struct Late {
    ~Late() {
        EASY_BLOCK("in destructor");
    }
};

int main() {
    EASY_PROFILER_ENABLE;
    EASY_END_BLOCK;
    // clang-format off
    { EASY_BLOCK("left"); EASY_BLOCK("right"); }
    // clang-format on
    for (int i = 0; i < 2; i++) {
        EASY_BLOCK(i ? "odd" : "eve");
    }
    const std::string huge(100000, 'x');
    const char *null = nullptr;
    {
        EASY_BLOCK(huge);
        EASY_BLOCK(null);
        EASY_TEXT("huge text", huge);
        EASY_TEXT("null text", null);
        const std::vector<int> many(5000, 7);
        EASY_ARRAY("many", many.data(), many.size());
        int evaluations = 0;
        EASY_VALUE("evaluations", ++evaluations);
        if (evaluations != 1) return 1;
    }
    profiler::storeEvent(nullptr);
    { profiler::Block never_begun(nullptr, null); }
    nest(300);
    leaves_one_open();
    EASY_END_BLOCK;
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    std::thread([] { thread_local Late late; }).join();
    int status = 1;
    {
        EASY_BLOCK("across fork");
        if (fork()) wait(&status);
    }
    if (status) _exit(0);
    return !profiler::dumpBlocksToFile("out.prof");
}
