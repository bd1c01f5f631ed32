/* The table of character classes that libiberty's Rust demangler uses.
 *
 * The demanglers may be linked into any program, but libiberty's own table is under the plain LGPL. Defining
 * the symbol here makes the linker leave that table out. The demangler tests just these three classes. */
#include <libiberty/safe-ctype.h>

const unsigned short _sch_istable[256] = {
    ['0' ... '9'] = _sch_isdigit, ['A' ... 'Z'] = _sch_isupper, ['a' ... 'z'] = _sch_islower};
