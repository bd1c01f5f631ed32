// Listens on the port in its argument, and runs frames until its input ends.
#include <easy/profiler.h>

#include <cstdio>
#include <cstdlib>
#include <poll.h>

int main(int argc, char **argv) {
    EASY_MAIN_THREAD;
    profiler::startListen(static_cast<uint16_t>(strtol(argv[argc - 1], nullptr, 10)));
    puts(profiler::isListening() ? "listening" : "not listening");
    fflush(stdout);
    for (pollfd input = {0, POLLIN, 0}; !input.revents;) {
        EASY_BLOCK("frame");
        EASY_BLOCK("wait");
        poll(&input, 1, 1);
    }
    profiler::stopListen();
    return profiler::isListening();
}
