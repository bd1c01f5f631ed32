#include "output/export/svg.h"

#include "core/base/buffer.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "reader/analysis/flame/part.h"

#include <string.h>

enum { MOST_BOXES = 20000, MOST_COLUMNS = 1000 };
enum { WIDTH = 1200, MARGIN = 16, INNER = WIDTH - 2 * MARGIN, ROW = 18, HEADING = 76, PAD = 4 };
static const double NARROWEST_BOX = 0.2;
static const double LETTER = 6.7, TITLE_LETTER = 9.2; /* the widths of monospace fonts, rounded up */

static const struct {
    const char *legend;
    unsigned hue, hues, saturation;
} kinds[] = {
    [TL_FLAME_CODE] = {NULL, 14, 36, 90},
    [TL_FLAME_KERNEL] = {"kernel", 200, 20, 65},
    [TL_FLAME_JIT] = {"JIT", 105, 40, 50},
    [TL_FLAME_CUT] = {"unknown callers", 0, 1, 0},
    [TL_FLAME_TYPE] = {"managed type", 265, 30, 60},
};

struct box {
    const struct tl_tree_node *node;
    double left, width, filled; /* `filled` is the width that its children have taken so far */
    unsigned row;
};

typedef TL_ARRAY(struct box) boxes;

struct drawing {
    struct tl_buffer out;
    const struct tl_flame *flame;
    bool has_kind[TL_COUNT(kinds)];
};

static void put(struct tl_buffer *out, const char *format, ...) TL_PRINTF(2, 3);
static void put(struct tl_buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = tl_vformat(format, arguments);
    va_end(arguments);
    tl_put_chars(out, text);
    tl_free(text);
}

static bool is_unfit_for_xml(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
}

/* Characters from U+3000 on, such as Chinese ones, are mostly twice as wide. */
static size_t columns_of(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80 ? 0 : (uint8_t)byte >= 0xe3 ? 2 : 1;
}

/* Ends with an ellipsis if it takes more than `columns`, which is at least 1. */
static void put_text(struct tl_buffer *out, const char *bytes, size_t columns) {
    char *text = tl_spell_bytes(bytes, is_unfit_for_xml);
    size_t needed = 0;
    for (const char *at = text; *at; at++) needed += columns_of(*at);
    size_t room = needed > columns ? columns - 1 : columns;
    for (const char *at = text; *at && columns_of(*at) <= room; room -= columns_of(*at++)) {
        if (strchr("<>&", *at))
            put(out, "&#%d;", *at);
        else
            tl_put(out, at, 1);
    }
    if (needed > columns) put(out, "…");
    tl_free(text);
}

static void put_line(struct tl_buffer *out, const char *class, size_t y, const char *text, double letter) {
    put(out, "<text class=\"%s\" x=\"%d\" y=\"%zu\">", class, MARGIN, y);
    put_text(out, text, (size_t)(INNER / letter));
    put(out, "</text>\n");
}

static void put_fill(struct tl_buffer *out, enum tl_flame_kind kind, const char *name) {
    uint64_t hash = tl_hash(0, name, strlen(name));
    put(out, " fill=\"hsl(%u,%u%%,%u%%)\"", kinds[kind].hue + (unsigned)(hash % kinds[kind].hues),
        kinds[kind].saturation, 70 + (unsigned)(hash >> 32) % 10);
}

struct tl_shown tl_show_weight(enum tl_flame_unit unit, uint64_t amount) {
    if (unit == TL_FLAME_EVENTS) return tl_show_count(amount);
    return unit == TL_FLAME_BYTES ? tl_show_size(amount) : tl_show_time(amount);
}

static void put_amount(struct drawing *drawing, const char *what, uint64_t amount) {
    put(&drawing->out, "\n%s %s (%.1f%%)", what, tl_show_weight(drawing->flame->unit, amount).text,
        100 * (double)amount / (double)drawing->flame->tree.nodes.items[0].total);
}

static void put_box(struct drawing *drawing, const struct box *box, size_t y) {
    static const struct tl_flame_name all = {"all", "", "", .kind = TL_FLAME_CODE};
    const struct tl_flame_name *name = box->row ? &drawing->flame->names.items[box->node->subject] : &all;
    struct tl_buffer *out = &drawing->out;
    drawing->has_kind[name->kind] = true;
    put(out, "<g><title>");
    put_text(out, name->text, MOST_COLUMNS);
    if (*name->module) put(out, "\nin ");
    put_text(out, name->module, MOST_COLUMNS);
    put_amount(drawing, "total", box->node->total);
    put_amount(drawing, "self", box->node->self);
    put(out, "</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\"", box->left, y,
        box->width > 2 ? box->width - 0.7 : box->width, ROW - 1);
    put_fill(out, name->kind, name->text);
    put(out, "/>");
    if (box->width >= 2 * PAD + 3 * LETTER) {
        put(out, "<text x=\"%.2f\" y=\"%zu\">", box->left + PAD, y + 12);
        put_text(out, name->text, (size_t)((box->width - 2 * PAD) / LETTER));
        put(out, "</text>");
    }
    put(out, "</g>\n");
}

static void put_legend(struct drawing *drawing, size_t y, size_t left_out) {
    struct tl_buffer *out = &drawing->out;
    double x = MARGIN;
    for (enum tl_flame_kind kind = 0; kind < TL_COUNT(kinds); kind++) {
        if (!drawing->has_kind[kind] || !kinds[kind].legend) continue;
        put(out, "<rect x=\"%.0f\" y=\"%zu\" width=\"10\" height=\"10\" rx=\"2\"", x, y - 9);
        put_fill(out, kind, "");
        put(out, "/><text class=\"faint\" x=\"%.0f\" y=\"%zu\">%s</text>\n", x + 15, y, kinds[kind].legend);
        x += 32 + LETTER * (double)strlen(kinds[kind].legend);
    }
    put(out, "<text class=\"faint\" x=\"%d\" y=\"%zu\" text-anchor=\"end\">", WIDTH - MARGIN, y);
    if (left_out) put(out, "Too narrow to draw: %zu · ", left_out);
    put(out, "Callers above, heaviest first · tickline</text>\n");
}

/* Returns how many nodes get no box. */
static size_t lay_out(const struct tl_flame *flame, boxes *laid) {
    const struct tl_tree_node *nodes = flame->tree.nodes.items;
    struct tl_flame_part part = tl_flame_part_of(flame, 0, 0, MOST_BOXES);
    TL_PUSH(laid, (struct box){nodes, MARGIN, .width = INNER});
    for (size_t i = 1; i < part.kept.count; i++) {
        const struct tl_tree_node *node = &nodes[part.kept.items[i].node];
        struct box *parent = &laid->items[part.kept.items[i].parent];
        double width = TL_MIN(INNER * (double)node->total / (double)nodes->total, parent->width);
        if (width < NARROWEST_BOX) break; /* and so are all that follow */
        struct box box = {node, parent->left + parent->filled, width, .row = parent->row + 1};
        parent->filled += width;
        TL_PUSH(laid, box);
    }
    TL_RELEASE(&part.kept);
    return flame->tree.nodes.count - laid->count;
}

int tl_export_svg(const struct tl_flame *flame, const struct tl_svg_options *options, int fd) {
    boxes laid = {0};
    size_t left_out = lay_out(flame, &laid), rows = 0;
    TL_EACH (box, &laid) rows = TL_MAX(rows, (size_t)box->row + 1);
    /* The root is on top, where a few deep stacks cannot push the wide boxes out of sight. */
    size_t top = HEADING + options->warnings->texts.count * ROW, height = top + rows * ROW + MARGIN;

    struct drawing drawing = {.flame = flame};
    struct tl_buffer *out = &drawing.out;
    put(out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\">\n"
        "<style>text{font:11px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1b2029}"
        ".title{font-size:15px;font-weight:bold}.faint{fill:#626b7a}.warning{fill:#b3261e}"
        "g:hover rect{stroke:#1b2029}</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        WIDTH, height, WIDTH, height);
    put_line(out, "title", 28, options->title, TITLE_LETTER);
    put_line(out, "faint", 46, options->subtitle, LETTER);
    for (size_t i = 0; i < options->warnings->texts.count; i++)
        put_line(out, "warning", 46 + (i + 1) * ROW, options->warnings->texts.items[i], LETTER);
    TL_EACH (box, &laid) put_box(&drawing, box, top + (size_t)box->row * ROW);
    put_legend(&drawing, top - 10, left_out);
    put(out, "</svg>\n");
    int status = tl_write_all(fd, out->bytes, out->size);
    tl_buffer_release(out);
    TL_RELEASE(&laid);
    return status;
}
