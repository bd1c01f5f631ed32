/* `nested SPANS` runs that many zones, nested five deep. One call of `lookup` takes a millisecond, where the
 * others take nanoseconds. */
#include "timing.h"
#include <stdint.h>
#include <stdlib.h>
#include <tickline/tickline.h>

static long spans_left, planted_at;

static uint32_t random_below(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

static void lookup(void) {
    TL_ZONE("lookup");
    if (--spans_left > planted_at) return;
    planted_at = INT64_MIN;
    TL_ZONE("planted");
    for (double end = now_ns() + 1e6; now_ns() < end;) continue;
}

static void row(void) {
    TL_ZONE("row");
    spans_left--;
    for (uint32_t left = random_below(8); left; left--, spans_left--) {
        TL_ZONE("cell");
    }
    if (!random_below(2048)) lookup();
}

static void query(void) {
    TL_ZONE("query");
    spans_left--;
    for (uint32_t left = 1 + random_below(100); left; left--) row();
}

static void request(void) {
    TL_ZONE("request");
    spans_left--;
    for (uint32_t left = 1 + random_below(20); left; left--) query();
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    spans_left = strtol(argv[1], NULL, 10);
    planted_at = spans_left * 5 / 8;
    TL_ZONE("main");
    while (spans_left > 0) request();
    return 0;
}
