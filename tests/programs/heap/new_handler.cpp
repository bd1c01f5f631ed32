// build: -fno-builtin
// A new-handler that frees a reserve and allocates, inside an operator new that then tries again.
#include <cstdlib>
#include <new>
#include <sys/resource.h>

#define SITE extern "C" __attribute__((noipa))

static void *volatile reserve, *volatile kept;

#ifdef OWN
void *operator new(std::size_t size) {
    void *block;
    while (!(block = std::malloc(size))) std::get_new_handler()();
    return block;
}

void operator delete(void *block) noexcept {
    std::free(block);
}
#endif

static void limit_memory(bool is_on) {
    rlimit limit;
    getrlimit(RLIMIT_DATA, &limit);
    limit.rlim_cur = is_on ? 1 : limit.rlim_max;
    setrlimit(RLIMIT_DATA, &limit);
}

SITE void set_aside() {
    reserve = std::malloc(5000);
}

SITE void make_room() {
    limit_memory(false);
    std::free(reserve);
    kept = std::malloc(11);
}

SITE void large() {
    kept = operator new(50000000);
}

int main() {
    set_aside();
    std::set_new_handler(make_room);
    limit_memory(true);
    large();
    return 0;
}
