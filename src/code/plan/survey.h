/* The survey is one pass over all of a module's code, which marks each byte with the ways that control may
 * come to it. It errs towards too many marks. */
#ifndef TL_CODE_PLAN_SURVEY_H
#define TL_CODE_PLAN_SURVEY_H

#include "code/symbols/functions.h"

enum tl_mark {
    TL_MARK_START = 1,    /* an instruction begins here */
    TL_MARK_TARGET = 2,   /* of a direct jump or branch */
    TL_MARK_PINNED = 4,   /* control comes here other than by the function's own branches and tables */
    TL_MARK_CALLED = 8,   /* directly */
    TL_MARK_POINTED = 16, /* the address is taken, as of code or of data */
    TL_MARK_READ = 32,    /* as data */
    TL_MARK_PADDING = 64, /* never run */
    TL_MARK_CASE = 128,   /* a jump table of the function's own leads here */
    TL_MARK_REACHED = TL_MARK_TARGET | TL_MARK_PINNED | TL_MARK_CASE | TL_MARK_POINTED | TL_MARK_READ,
};

/* A jump out of a function: to another, or through a GOT slot. */
struct tl_link {
    uint32_t from, to;
    uint64_t address; /* the target, or if `to` is TL_NO_FUNCTION, the slot */
};

struct tl_surveyed {
    uint32_t first_link;
    /* A fragment is a part of another function that the compiler has set apart, such as its .cold code. */
    uint32_t owner, next_fragment;
    bool is_fragment;
    bool has_table;
};

struct tl_survey {
    struct tl_module *module;
    const struct tl_functions *functions; /* the module's, and then the unlisted ones found so far */
    struct tl_surveyed *surveyed;         /* for each function, and one more */
    TL_ARRAY(struct tl_link) links;       /* by `from` */
    /* By `from` too: where functions run on or jump to unlisted code, and every way out of that. In these,
     * `to` is 0 unless the address is a slot's. */
    TL_ARRAY(struct tl_link) other_links;
    struct tl_functions extended; /* what `functions` points at, once there are unlisted ones */
    uint64_t low, high;
    uint8_t *marks;
};

struct tl_survey *tl_survey_new(struct tl_module *module);
void tl_survey_free(struct tl_survey *survey);

static inline unsigned tl_marks_at(const struct tl_survey *survey, uint64_t address) {
    return address - survey->low < survey->high - survey->low ? survey->marks[address - survey->low] : 0;
}

static inline void tl_mark(struct tl_survey *survey, uint64_t address, unsigned marks) {
    if (address - survey->low < survey->high - survey->low)
        survey->marks[address - survey->low] |= (uint8_t)marks;
}

/* How many bytes at `address`, which follows a call, only align the next label, so that the call cannot
 * return. Assembly may fill with any byte, and not just with instructions that do nothing. */
uint64_t tl_survey_fill_after_call(const struct tl_survey *survey, uint64_t address);

/* Unlisted code has neither a symbol nor unwind information, and is known only from the jumps that lead to
 * it. In unlisted.c. */
/* As tl_function_index, but with the unlisted functions found so far. */
uint32_t tl_survey_function_at(const struct tl_survey *survey, uint64_t address);
/* The same for an address that is known to be run. It may add a function, which moves the survey's arrays. */
uint32_t tl_survey_discover(struct tl_survey *survey, uint64_t address);
bool tl_survey_is_unlisted(const struct tl_survey *survey, uint32_t function);
/* Where the code begins that a function falls through to from its `end`, past any filler. */
uint64_t tl_survey_fall_through(const struct tl_survey *survey, uint64_t end);

/* The survey's own steps, in fragments.c. */
void tl_survey_find_fragments(struct tl_survey *survey);
/* Notes that the function's code leads to `address`, which makes it the owner of a fragment there. */
void tl_survey_claim(struct tl_survey *survey, uint32_t function, uint64_t address);
void tl_survey_join_fragments(struct tl_survey *survey);

#endif
