#include "recorder/inject/injected_agent.h"

#include "core/base/clock.h"
#include "core/base/syscall.h"
#include "core/base/text.h"
#include "recorder/inject/layout.h"
#include "recorder/preload/guest_libraries.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_EDITS = 1 << 24, TID_BITS = 22 };

_Static_assert(offsetof(struct tl_injected_block, control) + sizeof(struct tl_agent_control) ==
                   sizeof(struct tl_injected_block),
               "the control block lies just below the agent");

static uint64_t block_of(const struct tl_injected_agent *agent) {
    return agent->address - offsetof(struct tl_injected_block, control);
}

/* Reads the agent's tl_agent_control again. False if the agent is gone. */
static bool refresh(const struct tl_tracee *tracee, struct tl_injected_agent *agent) {
    const struct tl_agent_control *control = &agent->control;
    return tl_tracee_read(tracee, agent->address, &agent->control, sizeof *control) &&
           control->magic == TL_CONTROL_MAGIC && agent->address - control->start < control->size;
}

tl_injected_agents tl_injected_agents_find(const struct tl_tracee *tracee, const tl_code_mappings *mappings) {
    tl_injected_agents agents = {0};
    TL_EACH (mapping, mappings) {
        struct tl_injected_agent agent = {.address = mapping->start - sizeof(struct tl_agent_control)};
        bool may_be_agent = !*mapping->path || tl_starts_with(tl_basename(mapping->path), TL_AGENT_FILE);
        if (may_be_agent && refresh(tracee, &agent)) TL_PUSH(&agents, agent);
    }
    return agents;
}

void tl_injected_agent_release(struct tl_injected_agent *agent) {
    TL_EACH (area, &agent->areas) tl_free(area->edits);
    TL_RELEASE(&agent->areas);
}

void tl_injected_agents_release(tl_injected_agents *agents) {
    TL_EACH (agent, agents) tl_injected_agent_release(agent);
    TL_RELEASE(agents);
}

bool tl_injected_agent_is_recording(const struct tl_tracee *tracee, const struct tl_injected_agent *agent) {
    uint64_t arena = agent->control.arena;
    uint32_t state = 0;
    pthread_mutex_t life;
    return arena && tl_tracee_read(tracee, arena + offsetof(struct tl_arena, state), &state, sizeof state) &&
           tl_tracee_read(tracee, arena + offsetof(struct tl_arena, recorder_life), &life, sizeof life) &&
           (state == TL_ARENA_PREPARING || state == TL_ARENA_RECORDING) &&
           *tl_life_word(&life) & FUTEX_TID_MASK;
}

/* Returns the call's own result, or why it could not be made. */
static long system_call(struct tl_tracee *tracee, struct tl_remote_call remote_call) {
    long result = 0;
    int status = tl_tracee_run(tracee, &remote_call, NULL, &result);
    return status ? status : result;
}

int tl_injected_agent_unmap(struct tl_tracee *tracee, const struct tl_injected_agent *agent) {
    if (tracee->finisher == agent->control.finisher) tracee->finisher = 0;
    return (int)system_call(
        tracee, (struct tl_remote_call){.number = SYS_munmap,
                                        .arguments = {agent->control.start, agent->control.size}});
}

/* Other recorders find the agent only once it is executable, so that comes last. */
static int fill(struct tl_tracee *tracee, const struct tl_image *image,
                const struct tl_injected_agent *agent) {
    uint64_t base = agent->address + sizeof agent->control;
    struct tl_agent_file file = image->file;
    file.address += base;
    if (!tl_tracee_write(tracee, base, image->bytes, image->size) ||
        !tl_tracee_write(tracee, block_of(agent) + offsetof(struct tl_injected_block, file), &file,
                         sizeof file) ||
        !tl_tracee_write(tracee, agent->address, &agent->control, sizeof agent->control))
        return -ESRCH;
    return (int)system_call(
        tracee, (struct tl_remote_call){.number = SYS_mprotect,
                                        .arguments = {base, image->code_size, PROT_READ | PROT_EXEC}});
}

int tl_injected_agent_load(struct tl_tracee *tracee, struct tl_image *image, struct tl_agent_control control,
                           struct tl_injected_agent *agent) {
    control.salt = tl_monotonic_ns() << TID_BITS;
    control.magic = TL_CONTROL_MAGIC;
    if (!tl_layout_describe(tracee, &control)) return -EAGAIN;
    if (image->tls_size > control.room_size) return -ENOTSUP;
    control.room_size = (uint32_t)image->tls_size;
    uint64_t below = TL_ROUND_UP(sizeof(struct tl_injected_block), (size_t)getpagesize());
    control.size = below + image->memory_size;
    long start =
        system_call(tracee, (struct tl_remote_call){.number = SYS_mmap,
                                                    .arguments = {0, control.size, PROT_READ | PROT_WRITE,
                                                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                                                                  UINT64_MAX, 0}});
    if (tl_syscall_failed(start)) return (int)start;
    control.start = (uint64_t)start;
    uint64_t base = control.start + below;
    control.entry = base + image->entry;
    struct tl_injected_agent loaded = {.address = base - sizeof control, .control = control};
    tl_image_relocate(
        image,
        &(struct tl_image_bindings){
            base, control.room_offset,
            control.rseq_offset ? loaded.address + offsetof(struct tl_agent_control, rseq_offset) : 0});
    int result = fill(tracee, image, &loaded);
    if (result) tl_injected_agent_unmap(tracee, &loaded);
    if (!result) *agent = loaded;
    return result;
}

static bool read_plan(const struct tl_tracee *tracee, struct tl_injected_agent_area *area) {
    struct tl_plan *plan = &area->plan;
    if (!area->listed.plan) return true;
    if (!tl_tracee_read(tracee, area->listed.plan, plan, sizeof *plan) || plan->edit_count > MOST_EDITS)
        return false;
    area->edits = tl_alloc(plan->edit_count + 1, sizeof *area->edits);
    uint64_t edits = area->listed.plan + sizeof *plan + plan->window_count * sizeof(struct tl_window);
    return tl_tracee_read(tracee, edits, area->edits, plan->edit_count * sizeof *area->edits);
}

static bool read_areas(const struct tl_tracee *tracee, struct tl_injected_agent *agent) {
    tl_injected_agent_release(agent);
    TL_EXTEND(&agent->areas, TL_MIN(agent->control.area_count, TL_MAX_AREAS));
    uint64_t address = block_of(agent) + offsetof(struct tl_injected_block, areas);
    TL_EACH (area, &agent->areas) {
        if (!tl_tracee_read(tracee, address, &area->listed, sizeof area->listed) || !read_plan(tracee, area))
            return false;
        address += sizeof area->listed;
    }
    return true;
}

int tl_injected_agent_step(struct tl_tracee *tracee, struct tl_injected_agent *agent,
                           enum tl_injection_step step, bool has_writable_code) {
    struct tl_agent_control *control = &agent->control;
    if (!refresh(tracee, agent)) return -ESRCH;
    control->turn = TL_TURN_ARMED;
    control->step = step;
    control->has_writable_code = has_writable_code;
    control->result = -ECANCELED;
    struct tl_remote_call working = {control->entry, agent->address, .arguments = {agent->address, true}};
    struct tl_remote_call waiting = {control->entry, .arguments = {agent->address, false}};
    if (!tl_tracee_write(tracee, agent->address, control, sizeof *control)) return -ESRCH;
    int result = tl_tracee_run(tracee, &working, &waiting, &(long){0});
    if (result) return result;
    if (!refresh(tracee, agent)) return -ESRCH;
    tracee->finisher = control->finisher;
    tl_tracee_finish_calls(tracee);
    if (control->result) return control->result;
    return step == TL_STEP_COMMIT || read_areas(tracee, agent) ? 0 : -EFAULT;
}

const struct tl_edit *tl_injected_agent_edit_at(const struct tl_injected_agent_area *area, uint64_t address) {
    address -= area->listed.bias;
    if (address < area->plan.low || address >= area->plan.high) return NULL;
    for (const struct tl_edit *edit = area->edits; edit < area->edits + area->plan.edit_count; edit++)
        if (address - edit->address < edit->size) return edit;
    return NULL;
}
