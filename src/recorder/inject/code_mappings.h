/* The executable mappings of another process. */
#ifndef TL_RECORDER_INJECT_CODE_MAPPINGS_H
#define TL_RECORDER_INJECT_CODE_MAPPINGS_H

#include "code/symbols/module.h"
#include "core/base/array.h"

#include <sys/types.h>

struct tl_code_mapping {
    uint64_t start, end, offset, inode;
    char *path;     /* "" if it has none */
    bool is_frozen; /* private, and not writable */
};

typedef TL_ARRAY(struct tl_code_mapping) tl_code_mappings;

/* None if they cannot be read. */
tl_code_mappings tl_code_mappings_read(pid_t tid);
void tl_code_mappings_release(tl_code_mappings *mappings);
/* The file that is mapped there, or NULL. */
struct tl_module *tl_code_mapping_open(pid_t tid, const struct tl_code_mapping *mapping);

#endif
