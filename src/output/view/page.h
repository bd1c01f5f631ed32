/* The viewer's page, which the build bundles from viewer/ and embeds. */
#ifndef TL_OUTPUT_VIEW_PAGE_H
#define TL_OUTPUT_VIEW_PAGE_H

struct tl_page_file {
    const char *name, *type, *text;
};

/* NULL if the page has no such file. */
const struct tl_page_file *tl_page_file(const char *name);

#endif
