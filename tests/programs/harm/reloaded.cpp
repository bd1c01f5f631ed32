// A plugin whose VERSION shows, with marks in the places where C++ shares a static among modules.
#include <easy/profiler.h>
#include <tickline/tickline.h>

#ifndef VERSION
#define VERSION 1
#endif

struct __attribute__((visibility("default"))) Game {
    int version() {
        TL_ZONE("member");
        EASY_BLOCK("easy");
        return VERSION;
    }
};

template <class Result> Result update() {
    TL_ZONE("template");
    TL_COUNTER("version", VERSION);
    return Game().version();
}

extern "C" int plugin_update() {
    if (!tickline_is_enabled()) tickline_set_enabled(true);
    if (VERSION == 2) profiler::startListen(0);
    return update<int>();
}

extern "C" int plugin_dump() {
    return tickline_dump("capture.tick");
}
