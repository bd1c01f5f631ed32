/* A function's parameters and result, as DWARF describes them. */
#ifndef TL_CODE_SYMBOLS_PARAMETERS_H
#define TL_CODE_SYMBOLS_PARAMETERS_H

#include "code/symbols/functions.h"
#include "code/symbols/types.h"

struct tl_parameter {
    char *name; /* the members of a pack are "name#0" and so on; one with no name is "#" and its position */
    struct tl_type type;
    Dwarf_Die die; /* that of this copy of the function, with the location */
    bool has_die;
    uint64_t offset; /* within a future */
};

enum tl_language { TL_LANGUAGE_OTHER, TL_LANGUAGE_C, TL_LANGUAGE_RUST }; /* C includes C++ */

struct tl_signature {
    Dwarf_Die die;
    TL_ARRAY(struct tl_parameter) parameters; /* in the order of the source */
    struct tl_type result;
    enum tl_language language;
    uint64_t prologue_end; /* 0 if the line table does not mark it */
    bool is_variadic;
    bool is_untyped;    /* its unit has lines and names only, as with -g1 */
    bool is_incomplete; /* some parameter is not listed */
    bool is_old_style;  /* C with no prototype, whose floats arrive as doubles */
    bool is_from_llvm;
    bool is_tracked; /* the compiler has followed its variables from place to place, as it does when it
                        optimises */
    bool has_own_convention; /* such as ms_abi */
    bool may_be_rewritten;   /* the optimiser knew every caller, so may have removed or changed parameters */
    bool may_lack_result;    /* likewise */
    bool keeps_convention;   /* every argument is where the convention says, even one that is not used */
};

/* False if there is no DWARF for the function. Release it either way. */
bool tl_signature_read(struct tl_module *module, const struct tl_function *function,
                       struct tl_signature *signature);
/* For the function that polls a Rust `async fn`: lists the parameters of that, which wait in its future. */
void tl_signature_open_future(struct tl_signature *signature);
void tl_signature_release(struct tl_signature *signature);

/* Whether its symbol marks it as a copy that may take other parameters. */
bool tl_function_is_clone(const struct tl_function *function);
/* Whether it takes over after a function's beginning: GCC's .part, and the later parts of a coroutine. */
bool tl_function_is_continuation(const struct tl_function *function);
/* Whether its symbol is local, as one is that link-time optimisation has had to itself. */
bool tl_function_is_local(const struct tl_module *module, const struct tl_function *function);

#endif
