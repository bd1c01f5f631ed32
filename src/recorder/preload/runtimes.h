/* The runtimes that `--runtime` knows: what each needs in its environment, and what it then leaves behind. */
#ifndef TL_RECORDER_PRELOAD_RUNTIMES_H
#define TL_RECORDER_PRELOAD_RUNTIMES_H

#include "code/symbols/pattern.h"
#include "core/base/array.h"
#include "core/base/error.h"
#include "core/ring/runtime_table.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* All zeros is none. */
struct tl_runtimes {
    uint32_t chosen;            /* a bit for each row of the table */
    TL_ARRAY(char *) entries;   /* NAME=VALUE, each to replace the user's */
    TL_ARRAY(char *) leftovers; /* patterns of paths */
    TL_ARRAY(int) fds;          /* that paths in the entries depend on */
    time_t start;
    struct tl_filter *filter; /* borrowed: -f and -x, which pick methods too; may be NULL */
};

/* What `--runtime` takes; NULL after the last. */
const char *tl_runtime_name(size_t index);
/* Once for each `--runtime`, before the program starts. */
int tl_runtimes_choose(struct tl_runtimes *runtimes, const char *name, struct tl_error *error);
/* The name of a chosen one that does nothing but name samples, or NULL. */
const char *tl_runtimes_needing_samples(const struct tl_runtimes *runtimes);
/* Makes the entries, and tells guests what is wanted of them. */
int tl_runtimes_prepare(struct tl_runtimes *runtimes, struct tl_runtime_table *runtime_table,
                        struct tl_error *error);
/* At the end: gives a sentence for each adapter that reached no runtime, and notes the patterns that matched.
 */
void tl_runtimes_review(const struct tl_runtimes *runtimes, const struct tl_runtime_table *runtime_table,
                        void (*warn)(void *context, const char *text), void *context);
/* Whether one of `entries` stands in for this NAME=VALUE. */
bool tl_runtimes_replace(const struct tl_runtimes *runtimes, const char *entry);
/* Notes a process that generates code. `may_be_unrelated` if it need not descend from the program. */
void tl_runtimes_note(struct tl_runtimes *runtimes, uint32_t pid, bool may_be_unrelated);
/* Removes what those processes have left behind, and releases all. */
void tl_runtimes_clean_up(struct tl_runtimes *runtimes);

#endif
