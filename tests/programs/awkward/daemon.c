// Forks twice into a new session, and does its work after the process that was started has ended.
// build:
// exit: 3
// calls: mix 300
#include "confined.h"

int main(void) {
    if (fork()) return 3;
    setsid();
    if (fork()) return 0;
    if (chdir("/")) return 1;
    usleep(100000);
    return work_confined();
}
