/* The program or library that holds this code. */
#ifndef TL_CORE_BASE_OWN_MODULE_H
#define TL_CORE_BASE_OWN_MODULE_H

#include <stdbool.h>

/* True only if this code was certainly loaded at startup, and so cannot be unloaded. */
bool tl_own_module_came_with_program(void);

#endif
