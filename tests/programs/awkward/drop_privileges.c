// Shuts itself into an empty directory and becomes nobody, as servers do.
// build:
// exit: 0
// calls: mix 300
#include "confined.h"
#include <sys/stat.h>

int main(void) {
    mkdir("jail", 0755);
    if (chroot("jail") || chdir("/") || setgid(65534) || setuid(65534)) return 77;
    return work_confined();
}
