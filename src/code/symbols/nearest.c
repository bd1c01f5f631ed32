#include "code/symbols/nearest.h"

#include "code/symbols/plain_name.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { MAX_COMPARED = 128, EDIT_WEIGHT = 8 };

/* The fewest edits that turn `wanted` into some part of `name`, whatever the case. */
static size_t edits_to_part(const char *wanted, size_t length, const char *name) {
    size_t column[MAX_COMPARED + 1], fewest = length;
    for (size_t i = 0; i <= length; i++) column[i] = i;
    for (; *name; name++) {
        int letter = tolower((unsigned char)*name);
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (wanted[i - 1] != (char)letter);
            diagonal = column[i];
            size_t skipped = TL_MIN(column[i], column[i - 1]) + 1;
            column[i] = TL_MIN(replaced, skipped);
        }
        fewest = TL_MIN(fewest, column[length]);
    }
    return fewest;
}

/* SIZE_MAX if they are not alike. */
static size_t distance_to(const char *pattern, const char *name) {
    if (tl_name_ends_in(name, pattern)) return 0;
    char wanted[MAX_COMPARED];
    size_t length = 0, name_length = strlen(name);
    for (; *pattern && length < MAX_COMPARED; pattern++)
        if (*pattern != '*') wanted[length++] = (char)tolower((unsigned char)*pattern);
    size_t edits = edits_to_part(wanted, length, name);
    if (edits > (length + 1) / 3) return SIZE_MAX;
    return edits * EDIT_WEIGHT + TL_MAX(length, name_length) - TL_MIN(length, name_length);
}

void tl_nearest_offer(struct tl_nearest *nearest, const char *name) {
    size_t distance = distance_to(nearest->wanted, name), place = 0;
    if (distance == SIZE_MAX) return;
    for (; place < nearest->count && nearest->best[place].distance <= distance; place++)
        if (!strcmp(nearest->best[place].name, name)) return;
    if (place == TL_NEAREST_COUNT) return;
    if (nearest->count == TL_NEAREST_COUNT) tl_free(nearest->best[--nearest->count].name);
    for (size_t i = nearest->count++; i > place; i--) nearest->best[i] = nearest->best[i - 1];
    nearest->best[place].name = tl_strdup(name);
    nearest->best[place].distance = distance;
}

char *tl_nearest_finish(struct tl_nearest *nearest) {
    char *text = tl_strdup("");
    for (size_t i = 0; i < nearest->count; i++) {
        char *longer = tl_format("%s%s%s", text, i ? ", " : "; nearest: ", nearest->best[i].name);
        tl_free(text);
        tl_free(nearest->best[i].name);
        text = longer;
    }
    nearest->count = 0;
    return text;
}
