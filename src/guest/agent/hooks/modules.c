#include "guest/agent/hooks/modules.h"

#include "core/base/compiler.h"
#include "core/base/syscall.h"
#include "core/format/tick/span_encoder.h"
#include "core/protocol/mailbox.h"
#include "core/ring/escape.h"
#include "core/ring/writer.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/mailbox.h"
#include "guest/agent/hooks/target_cache.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/module_table.h"
#include "guest/agent/stacks/code.h"
#include "guest/agent/stacks/numbers.h"
#include "guest/patch/bare.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static void count_miss(void) {
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (view) atomic_fetch_add(&view->arena->plans_missed, 1);
}

struct question {
    const struct tl_known_module *module; /* NULL if there is no target */
    uint64_t address;
    bool is_alone;
};

/* Writes the module's entry of a request. Returns its size, or 0 if it does not fit. */
static size_t write_module(const struct tl_known_module *module, uint8_t *bytes, size_t capacity) {
    struct tl_request_module entry = {.state = module->state, .running = module->running};
    if (capacity < sizeof entry) return 0;
    if (!module->state) {
        char *path = (char *)bytes + sizeof entry;
        struct stat status = {0};
        const char *file = tl_loader_file(module->map);
        entry.path_size = (uint16_t)tl_loader_path(file, path, TL_MIN(capacity - sizeof entry, UINT16_MAX));
        if (!entry.path_size) return 0;
        TL_SYSCALL(newfstatat, AT_FDCWD, (long)file, (long)&status, 0);
        entry.device = status.st_dev;
        entry.inode = status.st_ino;
        if (tl_areas_is_staging()) entry.old_address = TL_MAX(module->dynamic, 1);
    }
    __builtin_memcpy(bytes, &entry, sizeof entry);
    return sizeof entry + entry.path_size;
}

static size_t write_request(uint8_t *bytes, void *context) {
    const struct question *question = context;
    struct tl_mail_request request = {.pid = (uint32_t)TL_SYSCALL(getpid, 0), .is_alone = question->is_alone};
    size_t size = sizeof request;
    TL_EACH_MODULE(module) {
        size_t more = write_module(module, bytes + size, TL_MAIL_CAPACITY - size);
        if (!more) return 0;
        size += more;
        request.module_count++;
        if (module != question->module) continue;
        request.target_module = request.module_count;
        request.target = question->address - module->bias;
    }
    __builtin_memcpy(bytes, &request, sizeof request);
    return size;
}

static bool apply_plan(struct tl_known_module *module, const struct tl_plan *plan, size_t size) {
    if (size < sizeof *plan || tl_plan_size(plan) != size || module->bias + plan->dynamic != module->dynamic)
        return false;
    module->low = module->bias + plan->low;
    module->high = module->bias + plan->high;
    if (plan->area_size && tl_areas_apply(module, plan, module->bias, &module->new_area)) return false;
    if (plan->frame_index_count && module == tl_modules.entries)
        tl_modules.static_index =
            (struct tl_frame_index){(const uint8_t *)module->new_area + plan->frame_index_offset,
                                    plan->frame_index_count, module->bias + plan->frame_records};
    return true;
}

/* False if any part could not be applied. */
static bool apply_answer(const uint8_t *at, const uint8_t *end) {
    bool whole = true;
    TL_EACH_MODULE(module) {
        const struct tl_answer_module *part = (const struct tl_answer_module *)at;
        at += sizeof *part;
        if (at > end || part->plan_size > (size_t)(end - at)) return false;
        bool was_patched = module->state;
        module->state = part->state;
        if (part->plan_size && !apply_plan(module, (const struct tl_plan *)at, part->plan_size)) {
            module->state = TL_PATCH_STATE_UNUSABLE;
            if (!was_patched) count_miss();
            whole = false;
        }
        at += part->plan_size;
    }
    return whole;
}

static size_t write_placements(uint8_t *bytes, void *context) {
    (void)context;
    struct tl_mail_request request = {.pid = (uint32_t)TL_SYSCALL(getpid, 0)};
    __builtin_memcpy(bytes, &request, sizeof request);
    size_t size = sizeof request;
    TL_EACH_MODULE(module) {
        struct tl_placed_area placed = {module->new_area, module->bias, module->state};
        module->new_area = 0;
        if (!placed.start || size + sizeof placed > TL_MAIL_CAPACITY) continue;
        __builtin_memcpy(bytes + size, &placed, sizeof placed);
        size += sizeof placed;
    }
    return size;
}

/* A recorder that attaches reads the areas itself. */
static void post_placements(void) {
    bool any = false;
    TL_EACH_MODULE(module) any |= module->new_area != 0;
    if (any && !tl_agent_is_injected()) tl_mail_post(write_placements, NULL);
}

/* Returns what tl_modules_classify does for the question's address. */
static uint32_t ask(struct question question) {
    size_t size = 0;
    uint32_t target = TL_LOST_BY(TL_ESCAPE_UNPLANNED);
    uint8_t *bytes = tl_ring_is_confined() ? NULL : tl_mail_ask(write_request, &question, &size);
    if (bytes) {
        const struct tl_mail_answer *answer = (const struct tl_mail_answer *)bytes;
        if (apply_answer(bytes + sizeof *answer, bytes + size))
            target = answer->target % (TL_ESCAPES << TL_ESCAPE_SHIFT);
        tl_mail_release(bytes, size);
        post_placements();
    }
    TL_EACH_MODULE(module) {
        module->running = true;
        if (module->state) continue;
        module->state = TL_PATCH_STATE_UNUSABLE;
        count_miss();
    }
    return target;
}

static void note_module(const struct link_map *map, void *any_new) {
    TL_EACH_MODULE(known) {
        /* The loader itself is listed in every namespace. */
        if (known->dynamic != (uintptr_t)map->l_ld) continue;
        known->seen = true;
        return;
    }
    struct tl_known_module *module = tl_modules.entries;
    while (module < tl_modules.entries + tl_modules.count && module->map) module++;
    if (module == tl_modules.entries + TL_MAX_KNOWN_MODULES) {
        count_miss();
        return;
    }
    if (module == tl_modules.entries + tl_modules.count) tl_modules.count++;
    *module = (struct tl_known_module){
        .map = map, .bias = map->l_addr, .dynamic = (uintptr_t)map->l_ld, .seen = true};
    *(bool *)any_new = true;
}

static void forget_module(struct tl_known_module *module) {
    if (module == tl_modules.entries) tl_modules.static_index.count = 0;
    tl_areas_remove(module);
    module->map = NULL;
    tl_stack_numbers_forget();
}

/* Brings the table in line with the loader's list, and returns whether any module is new. */
static bool read_loaders_list(void) {
    bool any_new = false;
    tl_modules.is_unloading = false;
    tl_loader_each(note_module, &any_new);
    TL_EACH_MODULE(module) {
        if (!module->seen) forget_module(module);
        module->seen = false;
    }
    return any_new;
}

static void patch_new_modules(void) {
    tl_stack_announce_modules();
    ask((struct question){0});
}

/* Returns whether it had to ask the recorder. */
static bool update(void) {
    uint64_t signals = tl_modules_lock();
    bool any_new = read_loaders_list();
    if (any_new) patch_new_modules();
    tl_targets_forget();
    tl_modules_unlock(signals);
    return any_new;
}

void tl_modules_patch_first(void) {
    update();
}

void tl_modules_update(void) {
    /* An injected agent must follow the loader even with no recorder: a later one will revert its patches,
     * and must not do so in a module that is gone. */
    if (!tl_ring_arena_for_plans() && !tl_agent_is_injected()) return;
    int state = tl_loader_state();
    if (state == RT_DELETE) {
        uint64_t signals = tl_modules_lock();
        tl_modules.is_unloading = true;
        tl_modules_unlock(signals);
    } else if (state == RT_CONSISTENT && tl_ring_is_confined()) {
        update();
    } else if (state == RT_CONSISTENT) {
        uint64_t start = tl_ring_now();
        if (update()) tl_ring_write_pause(TL_PAUSE_HOOKING, start);
    }
}

static bool is_unsettled(void) {
    return tl_modules_are_locked() || tl_loader_state() != RT_CONSISTENT;
}

static int start_afresh(void) {
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (!view) return -ECANCELED;
    if (is_unsettled()) return -EAGAIN;
    view->arena->plans_missed = 0;
    /* No intercept has told of changes so far, so a module may have taken the very place of another. */
    tl_modules_forget();
    read_loaders_list();
    return 0;
}

int tl_modules_announce(void) {
    int result = start_afresh();
    return result || tl_mail_post(write_request, &(struct question){0}) ? result : -ECANCELED;
}

int tl_modules_stage(void) {
    int result = start_afresh();
    if (!result) patch_new_modules();
    return result;
}

int tl_modules_commit(bool may_be_writable) {
    if (is_unsettled() || read_loaders_list()) return -EAGAIN;
    TL_EACH_MODULE(module) {
        if (!tl_areas_commit(module, may_be_writable)) continue;
        if (module == tl_modules.entries) tl_modules.static_index.count = 0;
        module->state = TL_PATCH_STATE_UNUSABLE;
        count_miss();
    }
    return 0;
}

/* Once the code is reverted, modules come and go unseen, and areas have to stay for threads that are in them.
 */
static bool is_reverted;

int tl_modules_settle(void) {
    if (is_reverted || !tl_agent_is_injected()) return 0;
    if (is_unsettled()) return -EAGAIN;
    read_loaders_list();
    return 0;
}

int tl_modules_revert(bool may_be_writable) {
    int result = tl_modules_settle();
    if (!result) result = tl_areas_revert(may_be_writable);
    is_reverted = !result;
    return result;
}

uint32_t tl_modules_list(struct tl_listed_area *areas) {
    uint32_t count = 0;
    TL_EACH_MODULE(module) count += tl_areas_list(module, module->state, areas + count);
    return count;
}

void tl_modules_forget(void) {
    TL_EACH_MODULE(module) forget_module(module);
}

uint32_t tl_modules_classify(uint64_t address) {
    if (!tl_ring_arena_for_plans()) return TL_LOST_BY(TL_ESCAPE_UNPLANNED);
    /* A module that is being jumped to is not being unloaded, so this needs no lock. */
    struct question question = {.address = address};
    TL_EACH_MODULE(module) if (address >= module->low && address < module->high) question.module = module;
    uint32_t target = TL_TARGET_LOST;
    if (question.module && tl_areas_target(question.module, address - question.module->bias, &target))
        return target == TL_TARGET_LOST ? TL_LOST_BY(TL_ESCAPE_SWITCHED_OFF) : target;
    if (tl_ring_is_confined()) return TL_LOST_BY(TL_ESCAPE_CONFINED);
    if (!question.module) return TL_LOST_BY(TL_ESCAPE_GENERATED);
    uint64_t start = tl_ring_now();
    uint64_t signals = tl_modules_lock();
    question.is_alone = tl_thread_is_alone(signals);
    target = tl_modules.is_unloading ? TL_LOST_BY(TL_ESCAPE_UNLOADING) : ask(question);
    tl_modules_unlock(signals);
    tl_ring_write_pause(TL_PAUSE_HOOKING, start);
    return target;
}
