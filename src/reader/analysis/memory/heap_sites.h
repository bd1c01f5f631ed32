/* Sums the heap's figures by site: the first function outside the allocator, or a managed type. */
#ifndef TL_READER_ANALYSIS_MEMORY_HEAP_SITES_H
#define TL_READER_ANALYSIS_MEMORY_HEAP_SITES_H

#include "reader/analysis/memory/heap_use.h"
#include "reader/analysis/stacks/stack_functions.h"

struct tl_heap_site {
    enum tl_memory_kind kind;
    uint32_t function, type; /* `type` is a site of the capture, or 0 */
    struct tl_heap_figures figures;
    uint32_t stack; /* the stack, from the function outwards, that allocated most bytes */
    uint64_t stack_bytes;
};

typedef TL_ARRAY(struct tl_heap_site) tl_heap_sites;

/* The sites with most bytes come first. Release with TL_RELEASE. */
tl_heap_sites tl_heap_sites_of(const struct tl_heap_use *use, struct tl_stack_functions *functions);
/* The stack without the allocator's own stack frames, or those of the C++ and Rust standard libraries. */
uint32_t tl_stack_outside_allocator(const struct tl_capture *capture, uint32_t stack);

#endif
