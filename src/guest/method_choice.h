/* Applies the recorder's -f and -x to a method. */
#ifndef TL_GUEST_METHOD_CHOICE_H
#define TL_GUEST_METHOD_CHOICE_H

#include "ring/board.h"

/* Notes on the board which patterns have matched. Both texts are at most TICKLINE_MAX_NAME long. */
bool tl_method_is_chosen(struct tl_runtime_board *board, const char *name, const char *file);

#endif
