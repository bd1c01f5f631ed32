/* The program or library that holds this code. */
#ifndef TL_CORE_BASE_OWN_MODULE_H
#define TL_CORE_BASE_OWN_MODULE_H

#include <stdbool.h>

/* True only if it is sure to be no plugin. */
bool tl_own_module_came_with_program(void);

#endif
