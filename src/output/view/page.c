#include "output/view/page.h"

#include "core/base/compiler.h"

#include <string.h>

#define EMBED(symbol, name)                                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" TL_PAGE_DIRECTORY "/" name "\"\n"               \
            ".byte 0\n.popsection");                                                                         \
    extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(tl_page_markup, "index.html");
EMBED(tl_page_script, "viewer.js");
EMBED(tl_page_style, "viewer.css");

static const struct tl_page_file files[] = {
    {"index.html", "text/html; charset=utf-8", tl_page_markup},
    {"viewer.js", "text/javascript; charset=utf-8", tl_page_script},
    {"viewer.css", "text/css; charset=utf-8", tl_page_style},
};

const struct tl_page_file *tl_page_file(const char *name) {
    for (size_t i = 0; i < TL_COUNT(files); i++)
        if (strcmp(files[i].name, name) == 0) return &files[i];
    return NULL;
}
