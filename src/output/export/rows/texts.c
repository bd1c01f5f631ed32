#include "output/export/rows/texts.h"

#include "core/base/utf8.h"

const char *tl_row_text(struct tl_row_texts *texts, const char *name) {
    uint64_t place = tl_map_get(&texts->places, (uintptr_t)name);
    if (place) return texts->copies.items[place - 1];
    TL_PUSH(&texts->copies, tl_valid_utf8(name));
    tl_map_set(&texts->places, (uintptr_t)name, texts->copies.count);
    return TL_LAST(&texts->copies);
}

void tl_row_texts_release(struct tl_row_texts *texts) {
    TL_EACH (copy, &texts->copies) tl_free(*copy);
    TL_RELEASE(&texts->copies);
    tl_map_release(&texts->places);
}
