/* A capture's names as UTF-8, each checked once. */
#ifndef TL_OUTPUT_EXPORT_ROWS_TEXTS_H
#define TL_OUTPUT_EXPORT_ROWS_TEXTS_H

#include "core/base/array.h"
#include "core/base/map.h"

/* All zeros is an empty one. */
struct tl_row_texts {
    struct tl_map places; /* by the name's address */
    TL_ARRAY(char *) copies;
};

/* Returns `name` as valid UTF-8. `name` must outlive `texts`, and the result lasts as long as `texts`. */
const char *tl_row_text(struct tl_row_texts *texts, const char *name);
void tl_row_texts_release(struct tl_row_texts *texts);

#endif
