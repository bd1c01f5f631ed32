/* Groups stack frames into functions: those with one module, name and symbol. */
#ifndef TL_READER_ANALYSIS_STACKS_STACK_FUNCTIONS_H
#define TL_READER_ANALYSIS_STACKS_STACK_FUNCTIONS_H

#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/capture/capture.h"

/* The first indexes are no real functions. */
enum {
    TL_FUNCTION_CUT,       /* the unknown callers of a stack whose unwinding stopped short */
    TL_FUNCTION_UNSAMPLED, /* TL_STACK_UNSAMPLED */
    TL_FUNCTION_ABSENT,    /* TL_STACK_ABSENT */
    TL_FIRST_REAL_FUNCTION
};

/* Its strings live as long as the capture. */
struct tl_stack_function {
    const char *name, *symbol, *module;
    uint32_t flags;    /* its stack frames' flags; INLINED only if all that were seen are inlined */
    bool is_system;    /* as tl_is_system_code says */
    bool has_namesake; /* another function seen in its module has the same name */
};

struct tl_stack_functions {
    const struct tl_capture *capture;
    TL_ARRAY(struct tl_stack_function) functions;
    struct tl_map by_stack_frame;
    struct tl_intern by_symbol, by_name;
};

/* Borrows the capture. */
struct tl_stack_functions tl_stack_functions_new(const struct tl_capture *capture);
void tl_stack_functions_release(struct tl_stack_functions *functions);

/* The index of the frame's function in `functions`, which grows as needed. */
uint32_t tl_stack_function_of(struct tl_stack_functions *functions, uint32_t stack_frame);
/* The same for a record that need not be the capture's. Its strings are borrowed. */
uint32_t tl_stack_function_for(struct tl_stack_functions *functions,
                               const struct tl_stack_frame_record *frame);
/* The function's name, with what tells it from others of that name. Free with tl_free. */
char *tl_stack_function_label(const struct tl_stack_function *function);

#endif
