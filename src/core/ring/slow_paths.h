/* Why a guest has had to make system calls for what usually takes none. */
#ifndef TL_CORE_RING_SLOW_PATHS_H
#define TL_CORE_RING_SLOW_PATHS_H

enum tl_slow_path { TL_SLOW_NO_RSEQ, TL_SLOW_CLOCK, TL_SLOW_VALUES, TL_SLOW_PATHS };

static inline const char *tl_slow_path_warning(enum tl_slow_path path) {
    static const char *const warnings[TL_SLOW_PATHS] = {
        "events took the slow path, with system calls for each, as glibc's rseq is not registered; see "
        "tickline doctor",
        "events took the slow path, with system calls for each, as the cycle counter is not used; see "
        "tickline doctor",
        "many values took the slow path, with system calls for each, as reading their memory directly was "
        "not known to be safe",
    };
    return warnings[path];
}

#endif
