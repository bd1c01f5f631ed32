// Built with ASan, whose runtime insists on being the first library and claims much of the address space.
// build: -fsanitize=address
// exit: 0
// calls: mix 300
// unfinished: *_exit
#include "confined.h"

int main(void) {
    return work_confined();
}
