/* The text of `record --arg`: FUNCTION@EXPR[:TYPE]. */
#ifndef TL_CODE_ARGUMENTS_EXPRESSION_H
#define TL_CODE_ARGUMENTS_EXPRESSION_H

#include "core/format/tick/events.h"
#include "core/ring/arguments.h"

#include <stdbool.h>
#include <stddef.h>

enum tl_root { TL_ROOT_PATH, TL_ROOT_INTEGER, TL_ROOT_REAL };

struct tl_expression {
    char *function; /* a pattern */
    char *text;     /* EXPR; NULL for every parameter that DWARF describes */
    enum tl_root root;
    char *path;     /* such as "ret" or "request->user.id" */
    unsigned index; /* of argN and fargN */
    bool is_result;
    unsigned load_count; /* the brackets, from the innermost */
    int32_t offsets[TL_MAX_LOADS];
    bool has_type;
    enum tl_value_type type;
};

/* Returns NULL, or what is wrong, with its offset in `fault_at`. Release the expression either way. */
const char *tl_expression_parse(const char *text, struct tl_expression *expression, size_t *fault_at);
void tl_expression_release(struct tl_expression *expression);

#endif
