#include "output/report/chart.h"

#include "core/base/buffer.h"
#include "core/base/compiler.h"

#include <string.h>

char *tl_draw_chart(const uint64_t *values, size_t count) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    uint64_t peak = 0;
    for (size_t i = 0; i < count; i++) peak = TL_MAX(peak, values[i]);
    uint64_t each_bar = peak / (TL_COUNT(bars) - 1) + 1;
    struct tl_buffer chart = {0};
    for (size_t i = 0; i < count; i++) {
        const char *bar = bars[values[i] ? 1 + values[i] / each_bar : 0];
        tl_put_chars(&chart, bar);
    }
    tl_put_u8(&chart, 0);
    return (char *)chart.bytes;
}
