/* Which bytes of a module's code are spoken for, and which could hold a jump. */
#ifndef TL_CODE_PLAN_SPACE_H
#define TL_CODE_PLAN_SPACE_H

#include "code/plan/survey.h"
#include "core/base/map.h"

/* What one plan has taken, and through `earlier`, all that were applied before it. */
struct tl_claims {
    struct tl_map bits;
    const struct tl_claims *earlier;
};

/* Whether this plan itself has taken the byte. */
bool tl_claims_hold(const struct tl_claims *claims, uint64_t address);

struct tl_space {
    const struct tl_survey *survey;
    struct tl_claims *claims;
    struct tl_map spare;   /* bytes of moved instructions that nothing uses now */
    bool keeps_moved_code; /* no island may lie in a function's moved instructions */
    bool running;          /* threads may be anywhere in the code */
};

bool tl_space_is_taken(const struct tl_space *space, uint64_t address, uint64_t size);
void tl_space_take(struct tl_space *space, uint64_t address, uint64_t size);
void tl_space_give_back(struct tl_space *space, uint64_t address, uint64_t size);
/* Notes that some of the bytes that are taken are left over, and so can hold an island. */
void tl_space_spare(struct tl_space *space, uint64_t address, uint64_t size);
/* How many bytes of free padding begin there, up to `most`. */
uint64_t tl_space_padding(const struct tl_space *space, uint64_t address, uint64_t most);
/* Room for a jump that a hop at `patch_point` reaches; 0 if there is none. */
uint64_t tl_space_find_island(const struct tl_space *space, uint64_t patch_point);

#endif
