/* The modules that the agent knows of in this process, and the lock under which it changes them and all that
 * hangs on them. Any thread, also in a signal handler. */
#ifndef TL_GUEST_AGENT_PROCESS_MODULE_TABLE_H
#define TL_GUEST_AGENT_PROCESS_MODULE_TABLE_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum { TL_MAX_KNOWN_MODULES = 4096 };

/* The index of .eh_frame that a plan has brought, if any. */
struct tl_frame_index {
    const uint8_t *entries;
    size_t count;
    uintptr_t records;
};

struct tl_known_module {
    const struct link_map *map; /* NULL in a free entry; only followed while the loader is calling us */
    uintptr_t bias, dynamic;
    uintptr_t low, high; /* 0 until the recorder has said */
    uintptr_t new_area;  /* until the recorder is told of it; else 0 */
    uint32_t state;
    uint32_t number;
    bool running, seen;
};

extern __attribute__((visibility("hidden"))) struct tl_module_table {
    uint32_t count;
    struct tl_frame_index static_index; /* only a static program lacks its own, and it is the first entry */
    bool is_unloading; /* any module may be unmapped at any moment, so no plan may be applied */
    struct tl_known_module entries[TL_MAX_KNOWN_MODULES];
} tl_modules;

#define TL_EACH_MODULE(item)                                                                                 \
    for (struct tl_known_module *item = tl_modules.entries; item < tl_modules.entries + tl_modules.count;    \
         item++)                                                                                             \
        if (item->map)

void tl_modules_start(void);
/* Blocks signals too. Returns the mask from before, which unlocking takes. */
uint64_t tl_modules_lock(void);
void tl_modules_unlock(uint64_t signals);
bool tl_modules_are_locked(void);
/* Whether this is the only thread, and has interrupted nothing: a signal is blocked while its handler runs.
 * Under the lock, with the mask that locking has returned. */
bool tl_thread_is_alone(uint64_t blocked_signals);

struct tl_loaded_module {
    uintptr_t bias, low, high;
    uint32_t number;                    /* see core/ring/stack_records.h */
    const struct tl_frame_index *index; /* or NULL */
};

/* Finds the module at an address whose code is running, and so is not being unloaded. Takes no lock. */
bool tl_modules_find(uint64_t address, struct tl_loaded_module *found);

#endif
