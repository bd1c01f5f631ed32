// Allocates and waits through the standard library, from a namespace with the name of one of Rust's crates.
// build: -std=c++17
#include <chrono>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace core {

struct Order {
    long id;
    std::string item;
};

static std::mutex ledger;
static std::vector<std::string> lines;

template <typename Count> struct Till {
    __attribute__((noipa)) Count sell(const std::string &item, std::string_view buyer, std::string note,
                                      const Order &order, Count count) {
        std::lock_guard guard(ledger);
        lines.emplace_back(1000, 'x');
        return count + Count(item.size() + buyer.size() + note.size()) + Count(order.id);
    }
};

} // namespace core

int main() {
    core::ledger.lock();
    std::thread seller([] {
        core::Till<int>().sell("tea", std::string_view("Ada Lovelace", 3), "a note too long to be inline",
                               {7, "cup"}, 2);
    });
    // Until the seller waits for the lock, which glibc marks with a 2.
    while (__atomic_load_n(&core::ledger.native_handle()->__data.__lock, __ATOMIC_RELAXED) != 2)
        std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    core::ledger.unlock();
    seller.join();
}
