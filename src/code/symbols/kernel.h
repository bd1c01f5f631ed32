/* The running kernel's functions. */
#ifndef TL_CODE_SYMBOLS_KERNEL_H
#define TL_CODE_SYMBOLS_KERNEL_H

#include <stddef.h>
#include <stdint.h>

struct tl_kernel_symbols;

/* From a file like /proc/kallsyms. There are none if it cannot be read or hides its addresses. */
struct tl_kernel_symbols *tl_kernel_symbols_read(const char *path);
void tl_kernel_symbols_free(struct tl_kernel_symbols *symbols);
size_t tl_kernel_symbols_count(const struct tl_kernel_symbols *symbols);
/* NULL if no function is there. */
const char *tl_kernel_symbol_at(const struct tl_kernel_symbols *symbols, uint64_t address);

#endif
