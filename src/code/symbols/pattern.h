/* The user's choice of functions: -f and -x patterns, each [MODULE!]GLOB. */
#ifndef TL_CODE_SYMBOLS_PATTERN_H
#define TL_CODE_SYMBOLS_PATTERN_H

#include "code/symbols/functions.h"

struct tl_filter;

struct tl_filter *tl_filter_new(void);
void tl_filter_free(struct tl_filter *filter);
/* Fails on a malformed pattern. */
int tl_filter_add(struct tl_filter *filter, const char *pattern, bool exclude, struct tl_error *error);
/* The last pattern gets no warning if it matches nothing. */
void tl_filter_excuse_last(struct tl_filter *filter);
/* The last pattern gets a warning if it chooses a runtime's method, whose values cannot be read. */
void tl_filter_want_values_of_last(struct tl_filter *filter);
/* Whether there is any -f pattern. */
bool tl_filter_wants_any(const struct tl_filter *filter);

struct tl_match {
    uint32_t function;  /* an index into tl_module_functions */
    const char *symbol; /* the alias that matched; NULL for stripped code */
    bool by_exact_name;
};

struct tl_matches {
    struct tl_match *items;
    size_t count, capacity;
};

/* Appends the module's chosen functions, by address, each once; .cold pieces never match. `loaded_as` is the
 * path that the program used, which may be a link; a MODULE matches that file name too. With
 * `include_runtime`, wildcards also match in the loader and the C and C++ runtimes. Remembers which patterns
 * have matched, and borrows the module for tl_filter_each_miss. */
void tl_filter_match(struct tl_filter *filter, struct tl_module *module, const char *loaded_as,
                     bool include_runtime, struct tl_matches *matches);

/* Cheap, and false only if no pattern can choose the symbol, or a name that is made from its parts. */
bool tl_filter_may_choose(const struct tl_filter *filter, const char *symbol);
/* Whether a function of the module is chosen if it goes by `name`. The match's symbol is then a copy of that,
 * which lives as long as the filter. */
bool tl_filter_match_name(struct tl_filter *filter, const struct tl_module *module, const char *loaded_as,
                          const char *name, struct tl_match *match);
/* Whether the text is part of any of its symbols. It lists no functions. */
bool tl_module_has_symbol_with(struct tl_module *module, const char *needle);

struct tl_runtime_table;

/* Gives guests the patterns, for their runtimes' methods. Fails if they do not fit. */
int tl_filter_post(const struct tl_filter *filter, struct tl_runtime_table *runtime_table,
                   struct tl_error *error);
/* Remembers those that have matched a method. */
void tl_filter_note_methods(struct tl_filter *filter, const struct tl_runtime_table *runtime_table);

/* Gives a sentence for each pattern that has matched nothing so far, with the nearest names, or that
 * wants the values of methods. */
void tl_filter_each_miss(struct tl_filter *filter, void (*warn)(void *context, const char *text),
                         void *context);

#endif
