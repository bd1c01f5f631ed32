#include "guest/agent/stacks/code.h"

#include "core/base/syscall.h"
#include "core/protocol/plan.h"
#include "core/ring/fixed_state.h"
#include "core/ring/stack_records.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/module_table.h"
#include "guest/patch/bare.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

enum { PAGE = 4096 };

extern const char agent_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
/* Linkers put data after the code and its unwind information. */
static char agent_end[1];

bool tl_stack_code_is_agents(uint64_t address) {
    return address >= (uintptr_t)agent_start && address < (uintptr_t)agent_end;
}

uint32_t tl_stack_next_number(_Atomic uint32_t *counter) {
    if (atomic_load(counter) >= TL_MAX_SITES) return 0;
    uint32_t number = atomic_fetch_add(counter, 1) + 1;
    return number < TL_MAX_SITES ? number : 0;
}

/* Tells the recorder of a new module and returns its number; 0 unless stacks are walked. */
static uint32_t announce(const struct link_map *map) {
    static char path[PATH_MAX];
    const struct tl_arena_view *view = tl_ring_arena();
    if (!view || !(view->arena->wraps & (TL_WRAP_HEAP | TL_WRAP_WAITS)) || tl_ring_is_confined()) return 0;
    const char *file = tl_loader_file(map);
    struct stat status = {0};
    size_t size = tl_loader_path(file, path, sizeof path);
    if (!size || TL_SYSCALL(newfstatat, AT_FDCWD, (long)file, (long)&status, 0)) return 0;
    uint32_t number = tl_stack_next_number(&view->arena->last_module);
    tl_ring_write_event(&(struct tl_raw_event){TL_TAG(TL_SLOT_MODULE, number), (uint32_t)size,
                                               .words = {status.st_dev, status.st_ino}, .data = path});
    return number;
}

/* Some modules were patched while no event could be written. */
static atomic_bool owes_announcements;

void tl_stack_announce_modules(void) {
    TL_EACH_MODULE(module) {
        if (!module->number) module->number = announce(module->map);
    }
    owes_announcements = !tl_ring_arena();
}

void tl_stack_announce_earlier_modules(void) {
    if (!owes_announcements || tl_ring_is_confined()) return;
    uint64_t signals = tl_modules_lock();
    if (!tl_modules.is_unloading) tl_stack_announce_modules();
    tl_modules_unlock(signals);
}

uint64_t tl_stack_code_place(uint64_t address) {
    struct tl_loaded_module module;
    if (!tl_modules_find(address, &module) || (address - module.bias) >> TL_PLACE_ADDRESS_BITS) return 0;
    return (uint64_t)module.number << TL_PLACE_ADDRESS_BITS | (address - module.bias);
}

static struct tl_region up_to(uintptr_t address, uintptr_t end) {
    return (struct tl_region){(const uint8_t *)address, end - address, address};
}

/* Linkers put the headers at the start of the first segment. */
static uintptr_t find_frame_header(const struct tl_loaded_module *module) {
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)(module->low / PAGE * PAGE);
    if (!tl_after((const char *)file->e_ident, ELFMAG) ||
        file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) > PAGE)
        return 0;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)file + file->e_phoff);
    for (size_t i = 0; i < file->e_phnum; i++)
        if (segments[i].p_type == PT_GNU_EH_FRAME) return module->bias + segments[i].p_vaddr;
    return 0;
}

void tl_stack_code_find(uint64_t address, struct tl_unwind_module *module) {
    struct tl_loaded_module loaded = {(uintptr_t)agent_start, (uintptr_t)agent_start, (uintptr_t)agent_end, 0,
                                      NULL};
    bool is_found = tl_stack_code_is_agents(address) || tl_modules_find(address, &loaded);
    if (loaded.index) {
        module->frame = (struct tl_eh_frame){up_to(loaded.index->records, loaded.high), loaded.index->entries,
                                             loaded.index->count, .index_base = loaded.low};
        return;
    }
    uintptr_t header = is_found ? find_frame_header(&loaded) : 0;
    if (!header || header >= loaded.high) return;
    uint64_t records = tl_eh_frame_read_header(&module->frame, up_to(header, loaded.high));
    if (records && module->frame.index_count) module->frame.records = up_to(records, loaded.high);
}
