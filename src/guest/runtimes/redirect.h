/* Sends the calls that other modules make into a runtime's shared library to an adapter's own functions.
 * Unlike exporting those names, it changes nothing in a process that has another version of the runtime, or
 * none. */
#ifndef TL_GUEST_RUNTIMES_REDIRECT_H
#define TL_GUEST_RUNTIMES_REDIRECT_H

#include <stdbool.h>
#include <stddef.h>

struct tl_redirection {
    const char *name;
    void *replacement;
    void **original; /* gets the library's function, or NULL if no shared library has it */
};

/* Covers the modules that are loaded now, but not a library's calls to itself. Call it from a constructor or
 * a destructor. Returns whether any call had yet to be redirected. */
bool tl_redirect(const struct tl_redirection *redirections, size_t count);

#endif
