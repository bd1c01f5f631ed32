#include "output/export/flame_graph.h"

#include "core/base/text.h"
#include "core/base/units.h"
#include "output/export/svg.h"

#include <errno.h>

static const struct {
    const char *amount, *one, *many;
} words[TL_FLAME_WEIGHTS] = {
    [TL_FLAME_SAMPLES] = {"On the CPU", "sample", "samples"},
    [TL_FLAME_SPANS] = {"In spans", "call", "calls"},
    [TL_FLAME_BLOCKED] = {"Blocked", "wait", "waits"},
    [TL_FLAME_ALLOCATIONS] = {"Allocated", "allocation", "allocations"},
};

static char *subtitle_of(const struct tl_capture *capture, const struct tl_selection *selection,
                         const struct tl_flame *flame, enum tl_flame_weight weight) {
    const struct tl_tree_node *root = flame->tree.nodes.items;
    uint64_t until = TL_MIN(selection->until, tl_capture_length(capture));
    bool is_counted = flame->unit == TL_FLAME_EVENTS;
    struct tl_shown amount = tl_show_weight(flame->unit, root->total);
    return tl_format(
        "%s: %s%s%s · from %s to %s · %s", words[weight].amount, is_counted ? "" : amount.text,
        is_counted ? "" : ", ", tl_show_amount(root->count, words[weight].one, words[weight].many).text,
        tl_show_moment(tl_capture_ns(capture, selection->since)).text,
        tl_show_moment(tl_capture_ns(capture, until)).text,
        selection->threads ? tl_show_amount(selection->thread_count, "chosen thread", "chosen threads").text
                           : "all threads");
}

static int draw(const struct tl_capture *capture, const struct tl_selection *selection,
                const struct tl_flame *flame, enum tl_flame_weight weight, int fd) {
    struct tl_warnings warnings = {0};
    tl_warn_about_flame(&warnings, flame);
    tl_warn_about_capture(&warnings, capture);
    tl_warn_about_flight(&warnings, capture);
    const char *command = tl_capture_metadata(capture, "command");
    char *subtitle = subtitle_of(capture, selection, flame, weight);
    struct tl_svg_options options = {command ? command : "Flame graph", subtitle, &warnings};
    int status = tl_export_svg(flame, &options, fd);
    tl_free(subtitle);
    tl_warnings_release(&warnings);
    return status;
}

int tl_write_flame_graph(const struct tl_capture *capture, const struct tl_selection *selection,
                         enum tl_flame_weight weight, int fd, struct tl_error *error) {
    struct tl_flame flame = tl_flame_of(capture, selection, weight);
    int status;
    if (flame.tree.nodes.items[0].total)
        status = draw(capture, selection, &flame, weight, fd);
    else if (tl_flame_has_weight(capture, weight) && !tl_selects_all(selection))
        status = TL_FAIL(error, ENODATA, "the selection has no %s to draw; widen it", words[weight].many);
    else
        status = TL_FAIL(error, ENODATA, "the capture has no %s to draw; %s", words[weight].many,
                         tl_flame_advice(weight));
    tl_flame_release(&flame);
    return status;
}
