// Uses easy_profiler's interface, and nothing else of ours. The argument picks a scene, which dumps to
// out.prof.
#include <easy/arbitrary_value.h>
#include <easy/profiler.h>

#include <cstdio>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>
#include <utility>

namespace colors = profiler::colors;

static void show(const char *what, unsigned long long number) {
    printf("%s %llu\n", what, number);
}

static void dump(const char *path = "out.prof") {
    show(path, profiler::dumpBlocksToFile(path));
}

// Arm's clock is coarse, and what happens within one tick has no order.
static void await_tick() {
    for (auto before = profiler::now(); profiler::now() == before;) continue;
}

static void children() {
    EASY_BLOCK("plain");
    EASY_END_BLOCK;
    await_tick();
    EASY_EVENT("event");
    EASY_BLOCK("forced", profiler::FORCE_ON);
    EASY_BLOCK("under forced");
}

#define PARENT(status)                                                                                       \
    {                                                                                                        \
        EASY_BLOCK(#status, profiler::status);                                                               \
        children();                                                                                          \
    }

static void statuses() {
    PARENT(OFF)
    PARENT(ON)
    PARENT(FORCE_ON)
    PARENT(OFF_RECURSIVE)
    PARENT(ON_WITHOUT_CHILDREN)
    PARENT(FORCE_ON_WITHOUT_CHILDREN)
}

static void opens() {
    EASY_NONSCOPED_BLOCK(std::string("non") + "scoped", colors::Red);
}

template <class T> __attribute__((noinline)) static void generic() {
    EASY_FUNCTION(colors::Navy, profiler::ON)
}

static void blocks() {
    EASY_FUNCTION();
    for (int i = 0; i < 3; i++) {
        const std::string name = "job " + std::to_string(i % 2);
        EASY_BLOCK(name, profiler::ON, colors::Gold);
        EASY_BLOCK(EASY_CONST_NAME("first " + name));
        EASY_END_BLOCK;
        EASY_END_BLOCK
        opens();
        generic<int>();
        generic<char>();
        EASY_END_BLOCK;
    }
    std::thread([] {
        EASY_THREAD_SCOPE("Worker");
        show("renamed", std::string(profiler::registerThread("Other")) != "Worker");
        show("worker_is_main", profiler::isMainThread());
        EASY_BLOCK("work");
    }).join();
}

static void values() {
    EASY_FUNCTION();
    const int16_t shorts[] = {-1, 2, 3};
    static const double some[] = {0.5, 1.5};
    const double *reals = some;
    EASY_VALUE("bool", true);
    EASY_VALUE("i8", int8_t{-8}, EASY_GLOBAL_VIN);
    EASY_VALUE("u64", UINT64_MAX, colors::Red, EASY_UNIQUE_VIN);
    EASY_VALUE("float", 0.25F, EASY_VIN(shorts), profiler::ON);
    EASY_VALUE("off", 1, profiler::OFF);
    EASY_VALUE("shorts", shorts);
    EASY_ARRAY("reals", reals, 2);
    EASY_ARRAY("none", reals, 0);
    EASY_TEXT("text", std::string("whole"));
    EASY_STRING("string", "part of it", 4);
    (void)shorts, (void)reals;
}

static const profiler::BaseBlockDescriptor *describe(const char *key, const char *name,
                                                     profiler::BlockType type) {
    return profiler::registerDescription(profiler::ON, key, name, "a.cpp", 7, type, colors::Teal, true);
}

static void functions() {
    const auto *block = describe("key", "owned", profiler::BlockType::Block);
    show("same", block == describe("key", "second", profiler::BlockType::Block));
    show("described", block->line() == 7 && block->color() == 0xff009688 && block->status() == profiler::ON &&
                          block->type() == profiler::BlockType::Block);
    {
        profiler::Block owned(block, "");
        profiler::beginBlock(owned);
        profiler::Block moved(std::move(owned));
        profiler::beginNonScopedBlock(block, "inner");
        profiler::storeEvent(describe("event", "event", profiler::BlockType::Event), "named event");
        profiler::setValue(describe("value", "value", profiler::BlockType::Value), 5, profiler::ValueId());
        usleep(2000);
        profiler::endBlock();
        profiler::endBlock();
        show("owned_us", profiler::toMicroseconds(moved.duration()));
        show("owned_ns", profiler::toNanoseconds(moved.duration()));
    }
    const profiler::timestamp_t begin = profiler::now();
    profiler::storeBlock(block, "stored", begin, profiler::now());
    show("version", profiler::version());
    show("is_main", profiler::isMainThread());
}

static void frame(unsigned microseconds) {
    EASY_BLOCK("frame");
    EASY_BLOCK("sleep");
    usleep(microseconds);
}

static void frames() {
    EASY_PROFILER_DISABLE;
    show("before", profiler::this_thread::frameTime());
    frame(3000);
    const auto first = profiler::this_thread::frameTime(profiler::TICKS);
    show("first_us", profiler::this_thread::frameTime());
    frame(0);
    const auto second = profiler::main_thread::frameTime(profiler::TICKS);
    show("max_is_right",
         profiler::this_thread::frameTimeLocalMax(profiler::TICKS) == (first > second ? first : second));
    show("mean_is_right", profiler::this_thread::frameTimeLocalAvg(profiler::TICKS) == (first + second) / 2);
    frame(0);
    const auto third = profiler::this_thread::frameTime(profiler::TICKS);
    std::thread([third] {
        show("seen_elsewhere", profiler::main_thread::frameTime(profiler::TICKS) == third);
    }).join();
    show("restarted", profiler::this_thread::frameTimeLocalMax(profiler::TICKS) == third);
    for (int i = 0; i < 10001; i++) {
        EASY_BLOCK("brief");
    }
    show("mean_restarts_itself", profiler::this_thread::frameTimeLocalAvg(profiler::TICKS) ==
                                     profiler::this_thread::frameTime(profiler::TICKS));
    {
        EASY_BLOCK("opened while disabled");
        EASY_PROFILER_ENABLE;
        frame(0);
    }
    frame(0);
    EASY_BLOCK("ended while disabled");
    frame(0);
    EASY_PROFILER_DISABLE;
}

static void dumps() {
    frame(0);
    dump("missing/out.prof");
    show("enabled_after_failure", profiler::isEnabled());
    {
        EASY_BLOCK("open");
        frame(0);
        dump("first.prof");
        show("enabled_after_dump", profiler::isEnabled());
    }
    frame(0);
    for (int i = 0; i < 2; i++) {
        EASY_START_CAPTURE;
        frame(0);
        EASY_STOP_CAPTURE;
    }
}

static void expiry() {
    std::thread([] {
        frame(0);
        EASY_PROFILER_DISABLE;
    }).join();
    std::thread(frame, 0).join();
}

static void switches() {
    EASY_EVENT_TRACING_SET_LOG("switches.log");
    std::ofstream log(profiler::getContextSwitchLogFilename());
    log << "5 " << getpid() << " 1 stale 1\n6 1 " << getpid() << " scenes 2\n";
    for (const char *name : {"first", "with space"}) {
        EASY_FUNCTION();
        await_tick();
        log << profiler::now() << ' ' << getpid() << " 77 " << name << " 70\n";
        usleep(100);
        log << profiler::now() << " 77 " << getpid() << " scenes " << getpid() << "\nrubbish\n";
        await_tick();
    }
    log << profiler::now() << ' ' << getpid() << " 77 never 70\n";
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> scenes = {
        {"statuses", statuses}, {"blocks", blocks}, {"values", values},     {"functions", functions},
        {"frames", frames},     {"dumps", dumps},   {"switches", switches}, {"expiry", expiry}};
    EASY_MAIN_THREAD;
    EASY_PROFILER_ENABLE;
    scenes.find(argv[argc - 1])->second();
    dump();
}
