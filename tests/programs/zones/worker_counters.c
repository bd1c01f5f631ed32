/* Eight workers feed counters whose names differ in the first letter. */
#include <sys/wait.h>
#include <tickline/tickline.h>
#include <unistd.h>

int main(void) {
    for (int worker = 0; worker < 8; worker++) {
        if (!fork()) {
            for (int i = 0; i < 10; i++) {
                TL_COUNTER("gets", 1000);
                TL_COUNTER("sets", 1);
            }
            _exit(0);
        }
        wait(0);
    }
}
