/* Turns the recording in memory into a .prof file, for a path or for a client. */
#ifndef TL_GUEST_LISTEN_PROF_DUMP_H
#define TL_GUEST_LISTEN_PROF_DUMP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tl_prof_settings {
    /* Set once the program uses easy_profiler's interface. Dumps then follow its rule of holding only
     * finished frames, and what goes wrong is printed, as that interface has no way to return it. */
    atomic_bool is_drop_in;
    atomic_bool skips_switch_log;
    const char *_Atomic switch_log; /* NULL for the default */
};

extern struct tl_prof_settings tl_prof_settings;

const char *tl_prof_switch_log(void);
/* One line on stderr, if the program uses the drop-in. */
void tl_prof_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns 0 or a negative errno. */
typedef int tl_prof_deliver(void *context, const void *bytes, size_t size);

/* Stops keeping events, and discards them once the whole file is delivered. Returns the number of records or
 * a negative errno. */
int64_t tl_prof_dump(tl_prof_deliver *deliver, void *context);

#endif
