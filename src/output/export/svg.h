/* Draws a flame graph as an SVG file that stands alone, with tooltips and no script. */
#ifndef TL_OUTPUT_EXPORT_SVG_H
#define TL_OUTPUT_EXPORT_SVG_H

#include "core/base/units.h"
#include "reader/analysis/flame/flame.h"

/* The texts need not be valid UTF-8. */
struct tl_svg_options {
    const char *title, *subtitle;
    const struct tl_warnings *warnings;
};

struct tl_shown tl_show_weight(enum tl_flame_unit unit, uint64_t amount);

/* `fd` is borrowed, and the flame's total is not 0. Returns 0 or a negative errno. */
int tl_export_svg(const struct tl_flame *flame, const struct tl_svg_options *options, int fd);

#endif
