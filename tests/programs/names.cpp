// Namespaces, overloads, templates and operators, at work on the standard containers.
#include <algorithm>
#include <cstdio>
#include <map>
#include <regex>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop {

struct Cart {
    std::map<std::string, long> items;

    __attribute__((noipa)) void add(const std::string &name) {
        items[name] += 1;
    }
    __attribute__((noipa)) void add(const std::string &name, long count) {
        items[name] += count;
    }
    __attribute__((noipa)) bool operator!() const {
        return items.size() * 1003 % 7 == 0;
    }
};

template <typename Number> __attribute__((noipa)) Number taxed(Number price) {
    return price * 119 / 100;
}

} // namespace shop

int main() {
    shop::Cart cart;
    for (int i = 0; i < 300; i++) cart.add(std::to_string(i * 7919 % 101));
    for (int i = 0; i < 40; i++) cart.add("item " + std::to_string(i), shop::taxed(long{i}));

    std::vector<std::string> lines;
    const std::regex round("(item )?[0-9]*0");
    for (const auto &[name, count] : cart.items) {
        try {
            if (std::regex_match(name, round)) lines.push_back(std::to_string(std::stoi(name) * count));
        } catch (const std::invalid_argument &) {
            lines.push_back(name);
        }
    }
    std::sort(lines.begin(), lines.end());
    for (const auto &line : lines) std::puts(line.c_str());
    std::printf("%d\n", !cart);
}
