/* Each frame has a zone that never changes, and then sleeps outside any zone for as many microseconds as the
 * argument says. */
#include <stdlib.h>
#include <tickline/tickline.h>
#include <unistd.h>

int main(int argc, char **argv) {
    long added = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    for (int frame = 0; frame < 40; frame++) {
        {
            TL_ZONE("update");
            usleep(2000);
        }
        if (added) usleep((useconds_t)added);
        TL_FRAME_MARK();
    }
    return 0;
}
