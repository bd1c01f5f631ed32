/* `zoomed ROUNDS` runs rounds of a thousand cells, with a lookup in every hundredth. One lookup is slow. Two
 * marks overlap, and the outermost zone never ends. */
#include <stdlib.h>
#include <tickline/tickline.h>
#include <unistd.h>

static void run_round(long round, long slow_round) {
    TL_ZONE("round");
    for (int i = 0; i < 1000; i++) {
        TL_ZONE("cell");
    }
    if (round % 100 && round != slow_round) return;
    for (int i = 0; i < 10; i++) {
        TL_ZONE("lookup");
        if (round == slow_round && i == 5) usleep(20000);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    long rounds = strtol(argv[1], NULL, 10);
    TL_ZONE_BEGIN("all");
    uint64_t start = tickline_now();
    for (long round = 0; round < rounds; round++) run_round(round, rounds / 2);
    uint64_t end = tickline_now();
    TL_ZONE_BETWEEN("early", start, start + (end - start) / 4 * 3);
    TL_ZONE_BETWEEN("late", start + (end - start) / 4, end);
    return 0;
}
