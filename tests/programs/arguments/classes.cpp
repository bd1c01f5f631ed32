// What C++ adds: hidden parameters, bases, and names that are missing or shared.
// build: -std=c++17
#include <memory>
#include <string>

#define APART __attribute__((noipa))

volatile long sink;

struct Base {
    int id, depth;
};

struct Derived : Base {
    int id;
};

struct Shared {
    long count = 0;
};

struct Widget : virtual Shared {
    __attribute__((noinline)) Widget(int width, int height) {
        sink = width + height;
    }
    APART std::string title(int number) const {
        return "title " + std::to_string(number);
    }
};

struct Dialog : Widget {
    Dialog() : Widget(3, 4) {}
};

APART void inherit(Derived derived) {
    sink = derived.id + derived.Base::id + derived.depth;
}

APART void own(std::unique_ptr<int> owned, int after) {
    sink = *owned + after;
}

APART void nameless(long, int after) {
    sink = after;
}

APART void with_nul(const std::string &text) {
    sink = long(text.size());
}

int main() {
    sink = long(Widget(1, 2).title(7).size());
    Dialog dialog;
    inherit({{1, 2}, 3});
    own(std::make_unique<int>(1), -9);
    nameless(8, -10);
    with_nul(std::string("a\0b", 3));
}
