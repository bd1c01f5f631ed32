/* The part of the arena that is about runtimes: which methods the user wants, and how each adapter has fared.
 * The recorder fills in the names and patterns before the program starts; guests add the rest. */
#ifndef TL_CORE_RING_RUNTIME_TABLE_H
#define TL_CORE_RING_RUNTIME_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { TL_MAX_ADAPTERS = 8, TL_MAX_METHOD_PATTERNS = 1 << 14, TL_PATTERN_TEXT_SIZE = 1 << 20 };

enum tl_adapter_flags {
    TL_ADAPTER_LOADED = 1,
    TL_ADAPTER_SAW_RUNTIME = 2,
    TL_ADAPTER_ATTACHED = 4,
    TL_ADAPTER_REFUSED = 8, /* whoever sets this first writes the reason */
    TL_ADAPTER_WARNED = 16, /* and this, the warning */
};

struct tl_adapter_status {
    char name[16];
    _Atomic uint32_t flags;
    char reason[256], warning[256];
};

struct tl_method_pattern {
    uint32_t module, name, escaped; /* those of a struct tl_glob, as offsets into the text; 0 for none */
    uint8_t exclude;
    _Atomic uint8_t has_matched, has_chosen; /* before and after -x has had its say */
};

struct tl_runtime_table {
    struct tl_adapter_status adapters[TL_MAX_ADAPTERS];
    bool has_patterns; /* there is a -f */
    uint32_t pattern_count;
    struct tl_method_pattern patterns[TL_MAX_METHOD_PATTERNS];
    char text[TL_PATTERN_TEXT_SIZE];
};

#endif
