/* Applies the recorder's -f and -x to a method. */
#ifndef TL_GUEST_ZONES_METHOD_CHOICE_H
#define TL_GUEST_ZONES_METHOD_CHOICE_H

#include "core/ring/runtime_table.h"

/* Notes on the runtime table which patterns have matched. Both texts are at most TICKLINE_MAX_NAME long. */
bool tl_method_is_chosen(struct tl_runtime_table *runtime_table, const char *name, const char *file);

#endif
