/* The text of `record --arg`: FUNCTION@EXPR[:TYPE]. */
#ifndef TL_RECORDER_ARGUMENTS_EXPRESSION_H
#define TL_RECORDER_ARGUMENTS_EXPRESSION_H

#include "ring/arguments.h"

#include <stdbool.h>
#include <stddef.h>

struct tl_expression {
    char *function; /* a pattern */
    char *text;     /* EXPR; NULL for every argument that DWARF describes */
    char *path; /* such as "request->user.id", if it starts from a name; then the recipe goes on from there */
    bool has_type;
    struct tl_recipe recipe;
};

/* Returns NULL, or what is wrong, with its offset in `fault_at`. Release the expression either way. */
const char *tl_expression_parse(const char *text, struct tl_expression *expression, size_t *fault_at);
void tl_expression_release(struct tl_expression *expression);

#endif
