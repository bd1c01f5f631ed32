// Zones in what only C++ has.
#include "scenes.h"
#include <stdexcept>
#include <string>
#include <thread>

HOOKED void thrower() {
    TL_ZONE("thrown out of");
    throw std::runtime_error("on purpose");
}

static void exceptions() {
    TL_ZONE("top");
    REPEAT(100) try {
        TL_ZONE("try");
        thrower();
    } catch (const std::runtime_error &) {
        TL_ZONE("catch");
    }
}

template <typename Number> void generic(const Number &number) {
    TL_FUNCTION();
    TL_VALUE("number", number);
}

struct Lasting {
    ~Lasting() {
        TL_ZONE("destructor");
    }
};

static void language() {
    generic(1);
    generic(2.5);
    const std::string stem = "a name that is too long to be stored inside the string ";
    [&] { TL_ZONE((stem + "1").c_str()); }();
    TL_INSTANT((stem + "2").c_str());
    std::thread([] { thread_local Lasting lasting; }).join();
}

SCENES(exceptions, language)
