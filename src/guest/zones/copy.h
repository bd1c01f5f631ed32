/* The module that holds this copy of libtickline. It may be a plugin, which must be free to go. */
#ifndef TL_GUEST_ZONES_COPY_H
#define TL_GUEST_ZONES_COPY_H

#include <stdbool.h>

struct tl_library;

/* Whether it is sure to stay loaded, with its thread-local storage at one offset in every thread. */
bool tl_copy_is_permanent(void);
/* Keeps dlclose from unloading it. */
void tl_copy_stay_loaded(void);

/* Lets later copies find the library when this one is gone. */
void tl_copy_publish_library(const struct tl_library *library);
/* The library that an earlier copy has published; NULL if there is none. */
struct tl_library *tl_copy_find_library(void);

/* Defined in libtickline.so alone. */
extern int tl_shared_library_mark(void) __attribute__((weak, visibility("hidden")));

#endif
