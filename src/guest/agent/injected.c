/* The agent's end of core/protocol/injection.h. The other threads stand still throughout, wherever they were,
 * so nothing here may wait for one of them or enter the C library. */
#include "core/protocol/injection.h"

#include "core/base/mapping.h"
#include "core/hold/cut_call.h"
#include "core/ring/writer.h"
#include "guest/agent/exec/environment.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/arguments.h"
#include "guest/agent/hooks/guard.h"
#include "guest/agent/hooks/modules.h"
#include "guest/agent/intercepts/mlock.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/tables.h"
#include "guest/agent/start.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct tl_injected_block *block_of(struct tl_agent_control *control) {
    return (struct tl_injected_block *)((char *)control - offsetof(struct tl_injected_block, control));
}

/* Replaces this very code with the same bytes. The process may be unable to see or run the file. */
static void map_own_file(const struct tl_agent_file *file) {
    struct stat status = {0};
    if (TL_SYSCALL(newfstatat, AT_FDCWD, (long)file->path, (long)&status, 0) ||
        status.st_dev != file->device || status.st_ino != file->inode)
        return;
    long fd = TL_SYSCALL(openat, AT_FDCWD, (long)file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return;
    long size = (long)file->size;
    long offset = (long)file->offset;
    long trial = TL_SYSCALL(mmap, 0, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, offset);
    if (!tl_syscall_failed(trial) && !TL_SYSCALL(munmap, trial, size))
        TL_SYSCALL(mmap, (long)file->address, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd,
                   offset);
    TL_SYSCALL(close, fd);
}

/* The program's unwinder does not know an injected agent, and must get through it as it does through
 * stubs. */
static void adopt_own_code(void) {
    static struct tl_area own;
    own.start = (uint8_t *)&tl_agent_header;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(own.start + tl_agent_header.e_phoff);
    for (const Elf64_Phdr *segment = segments; segment < segments + tl_agent_header.e_phnum; segment++) {
        if (segment->p_type == PT_GNU_EH_FRAME) own.eh_frame_hdr_offset = (uint32_t)segment->p_vaddr;
        if (segment->p_flags & PF_X) own.size = (uint32_t)(segment->p_vaddr + segment->p_memsz);
    }
    tl_areas_adopt(&own);
}

static int join(struct tl_agent_control *control) {
    if (tl_has_shadow_stack()) return -EPROTONOSUPPORT;
    tl_pages_unlock((void *)control->start, control->size);
    tl_mlock_note_start(control->start);
    int result = tl_ring_join(control->arena_id, true);
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (!view) {
        tl_ring_unmap(true);
        return result ? result : -ECANCELED;
    }
    control->arena = (uintptr_t)view->arena;
    map_own_file(&block_of(control)->file);
    if (*control->arena_value) tl_environment_pass_on(block_of(control)->file.path, control->arena_value);
    tl_loader_adopt(control);
    tl_areas_begin_staging();
    adopt_own_code();
    tl_start_probes(view);
    return 0;
}

static int unjoin(struct tl_agent_control *control) {
    tl_arguments = NULL;
    if (!tl_ring_unmap(true)) return -EBUSY;
    control->arena = 0;
    return 0;
}

static int free_all(struct tl_agent_control *control) {
    /* A hold that is left now is that of a thread which a signal handler has led away for good. */
    atomic_store(&tl_ring_state->process.holders, 0);
    tl_modules_forget();
    tl_tables_unmap();
    control->area_count = 0;
    return unjoin(control);
}

static int list_areas(struct tl_agent_control *control, int result) {
    if (!result) control->area_count = tl_modules_list(block_of(control)->areas);
    return result;
}

static int take_step(struct tl_agent_control *control) {
    if (control->step == TL_STEP_JOIN) tl_guard_start(control);
    /* The steps of leaving use no thread-local storage, which may be a later agent's by then. */
    if (control->step <= TL_STEP_COMMIT) tl_guard_enter();
    switch (control->step) {
    case TL_STEP_JOIN: return join(control);
    case TL_STEP_ANNOUNCE: return list_areas(control, tl_modules_announce());
    case TL_STEP_STAGE: return list_areas(control, tl_modules_stage());
    case TL_STEP_COMMIT: return tl_modules_commit(control->has_writable_code);
    case TL_STEP_LIST: tl_ring_leave(); return list_areas(control, tl_modules_settle());
    case TL_STEP_REVERT: return list_areas(control, tl_modules_revert(control->has_writable_code));
    case TL_STEP_UNJOIN: return unjoin(control);
    case TL_STEP_FREE: return free_all(control);
    default: return -EINVAL;
    }
}

/* The entry point of the agent's file. */
void tl_injected_entry(struct tl_agent_control *control, bool works);

void tl_injected_entry(struct tl_agent_control *control, bool works) {
    uint32_t turn = TL_TURN_ARMED;
    if (atomic_compare_exchange_strong(&control->turn, &turn, works ? TL_TURN_WORKING : TL_TURN_OVER) &&
        works) {
        control->finisher = (uintptr_t)tl_finisher;
        control->result = take_step(control);
        atomic_store(&control->turn, TL_TURN_OVER);
    }
    while (atomic_load(&control->turn) == TL_TURN_WORKING) TL_SYSCALL(sched_yield, 0);
}
