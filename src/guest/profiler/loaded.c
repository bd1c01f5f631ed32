/* Keeps the list of modules in step with the loader. None is kept from being unloaded. */
#include "guest/profiler/live.h"

#include "core/base/text.h"

#include <errno.h>
#include <link.h>
#include <string.h>

static int read_file(void *context) {
    struct tl_live_module *module = context;
    struct tl_module *file = NULL;
    errno = 0;
    if (!tl_module_open(module->path[0] ? module->path : "/proc/self/exe", &file, NULL)) {
        /* The program may close any descriptor, and use its number again. */
        tl_module_close_files(file);
        if (file->dynamic == module->dynamic) module->planner = tl_planner_new(file);
    }
    /* libelf takes a failure of malloc for a part that is missing. */
    return errno == ENOMEM ? -ENOMEM : 0;
}

static void drop_file(struct tl_live_module *module) {
    if (module->planner && !module->is_stale) {
        tl_module_close(module->planner->module);
        tl_planner_free(module->planner);
    }
    tl_pool_release(&module->pool);
    module->planner = NULL;
}

static void open_file(struct tl_live_module *module) {
    drop_file(module);
    int result = tl_attempt(&module->pool, read_file, module);
    if (!module->planner || result) drop_file(module);
    if (result) tl_must(NULL);
    module->is_stale = false;
}

static void add_module(const struct dl_phdr_info *info) {
    TL_RESERVE(&tl_live.modules, tl_live.modules.count + 1);
    struct tl_live_module *module = tl_alloc(1, sizeof *module + strlen(info->dlpi_name) + 1);
    *module =
        (struct tl_live_module){.path = strcpy((char *)(module + 1), info->dlpi_name), // NOLINT: it has room
                                .bias = info->dlpi_addr,
                                .low = UINTPTR_MAX,
                                .is_stale = true};
    for (const Elf64_Phdr *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++) {
        if (header->p_type == PT_DYNAMIC) module->dynamic = header->p_vaddr;
        if (header->p_type != PT_LOAD) continue;
        module->low = TL_MIN(module->low, module->bias + header->p_vaddr);
        module->high = TL_MAX(module->high, module->bias + header->p_vaddr + header->p_memsz);
    }
    TL_PUSH(&tl_live.modules, module);
}

static struct tl_live_module *find_module(const struct dl_phdr_info *info) {
    TL_EACH (known, &tl_live.modules)
        if (!(*known)->is_gone && (*known)->bias == info->dlpi_addr &&
            !strcmp((*known)->path, info->dlpi_name))
            return *known;
    return NULL;
}

static bool is_mapped(const struct dl_phdr_info *info, uint64_t address, uint64_t size) {
    for (const Elf64_Phdr *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum; header++)
        if (header->p_type == PT_LOAD && address >= header->p_vaddr &&
            address + size <= header->p_vaddr + header->p_memsz)
            return true;
    return false;
}

/* Whether a plan's jumps lead to their stubs, as they do in no other copy of the module. */
static bool is_in_place(const struct tl_live_plan *plan, const struct dl_phdr_info *info) {
    const struct tl_edit *edits = tl_plan_edits(plan->state->plan);
    for (const struct tl_edit *edit = edits; edit < edits + plan->state->plan->edit_count; edit++) {
        struct tl_edit made = tl_edit_as_made(edit, plan->module->bias, &plan->area);
        if (!is_mapped(info, made.address, made.size) ||
            memcmp((const void *)(info->dlpi_addr + made.address), made.after, made.size) != 0)
            return false;
    }
    return true;
}

static void note_area(void *context, const struct tl_area *area, uintptr_t bias) {
    (void)bias;
    struct tl_live_module *module = context;
    module->is_seen |= tl_map_get(&module->agent_areas, area->serial) != 0;
}

/* Whether what we know of a module holds for the one that has its name and place at present. */
static bool is_same(struct tl_live_module *module, const struct dl_phdr_info *info) {
    if (!module->path[0] || (module->planner && tl_module_is_runtime(module->planner->module))) return true;
    if (module->agent_areas.count) {
        tl_live.agent->each_area(note_area, module);
        return module->is_seen;
    }
    for (const struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next)
        if (plan->module == module && plan->is_applied) return is_in_place(plan, info);
    if (!module->planner) return false;
    TL_EACH (segment, &module->planner->module->segments) {
        if (segment->writable) continue;
        if (!is_mapped(info, segment->address, segment->size) ||
            memcmp((const void *)(module->bias + segment->address), segment->bytes, segment->size) != 0)
            return false;
    }
    return true;
}

static int recognise(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    (void)context;
    struct tl_live_module *module = find_module(info);
    if (module) module->is_seen = is_same(module, info);
    return 0;
}

static void mark_unloaded(void) {
    TL_EACH (module, &tl_live.modules) (*module)->is_seen = false;
    dl_iterate_phdr(recognise, NULL);
    TL_EACH (module, &tl_live.modules) (*module)->is_gone = !(*module)->is_seen;
    for (struct tl_live_plan *plan = tl_live.plans; plan; plan = plan->next)
        if (plan->module->is_gone) plan->is_applied = false;
    tl_live_forget();
}

/* The plans and functions of unloaded modules stay, as probes and reports may still refer to them. */
static void drop_unloaded(void) {
    size_t kept = 0;
    TL_EACH (module, &tl_live.modules) {
        if ((*module)->is_gone)
            drop_file(*module);
        else
            tl_live.modules.items[kept++] = *module;
    }
    tl_live.modules.count = kept;
}

struct holding {
    int (*work)(void *context);
    void *context;
    int result;
};

/* The loader unmaps nothing while it calls this, and may be called again meanwhile. */
static int hold(struct dl_phdr_info *info, size_t size, void *context) {
    static unsigned long long unloads_seen;
    (void)size;
    struct holding *holding = context;
    if (info->dlpi_subs != unloads_seen) mark_unloaded();
    unloads_seen = info->dlpi_subs;
    holding->result = holding->work(holding->context);
    return 1;
}

int tl_live_hold_modules(int (*work)(void *context), void *context) {
    struct holding holding = {work, context, 0};
    dl_iterate_phdr(hold, &holding);
    return holding.result;
}

static int add_if_new(void *info) {
    if (!find_module(info)) add_module(info);
    return 0;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    (void)context;
    return tl_starts_with(info->dlpi_name, "linux-vdso") ? 0 : tl_attempt(NULL, add_if_new, info);
}

static int note_modules(void *context) {
    return dl_iterate_phdr(note_module, context);
}

void tl_live_follow_loader(void) {
    if (tl_live_hold_modules(note_modules, NULL)) tl_must(NULL);
    drop_unloaded();
    TL_EACH (module, &tl_live.modules)
        if ((*module)->is_stale) open_file(*module);
}
