/* The agent's end of core/protocol/visit.h. The other threads stand still throughout, wherever they were, so
 * nothing here may wait for one of them or enter the C library. */
#include "core/protocol/visit.h"

#include "core/base/mapping.h"
#include "core/hold/cut_call.h"
#include "core/ring/writer.h"
#include "guest/agent/exec/environment.h"
#include "guest/agent/hooks/areas.h"
#include "guest/agent/hooks/arguments.h"
#include "guest/agent/hooks/guard.h"
#include "guest/agent/hooks/modules.h"
#include "guest/agent/intercepts/mlock.h"
#include "guest/agent/io/io.h"
#include "guest/agent/process/loader.h"
#include "guest/agent/process/tables.h"
#include "guest/agent/start.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static struct tl_visit_block *block_of(struct tl_visit *visit) {
    return (struct tl_visit_block *)((char *)visit - offsetof(struct tl_visit_block, visit));
}

/* Replaces this very code with the same bytes. The process may be unable to see or run the file. */
static void map_own_file(const struct tl_visit_file *file) {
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

static int join(struct tl_visit *visit) {
    if (tl_has_shadow_stack()) return -EPROTONOSUPPORT;
    tl_pages_unlock((void *)visit->start, visit->size);
    tl_mlock_note_start(visit->start);
    int result = tl_ring_join(visit->arena_id, true);
    const struct tl_arena_view *view = tl_ring_arena_for_plans();
    if (!view) {
        tl_ring_unmap(true);
        return result ? result : -ECANCELED;
    }
    visit->arena = (uintptr_t)view->arena;
    map_own_file(&block_of(visit)->file);
    if (*visit->arena_value) tl_environment_pass_on(block_of(visit)->file.path, visit->arena_value);
    tl_loader_adopt(visit);
    tl_io_adopt(visit->errno_offset);
    tl_areas_begin_staging();
    adopt_own_code();
    tl_start_probes(view);
    return 0;
}

static int unjoin(struct tl_visit *visit) {
    tl_arguments = NULL;
    if (!tl_ring_unmap(true)) return -EBUSY;
    visit->arena = 0;
    return 0;
}

static int free_all(struct tl_visit *visit) {
    /* A hold that is left now is that of a thread which a signal handler has led away for good. */
    atomic_store(&tl_ring_state->process.holders, 0);
    tl_modules_forget();
    tl_tables_unmap();
    visit->area_count = 0;
    return unjoin(visit);
}

static int list_areas(struct tl_visit *visit, int result) {
    if (!result) visit->area_count = tl_modules_list(block_of(visit)->areas);
    return result;
}

static int take_step(struct tl_visit *visit) {
    if (visit->step == TL_STEP_JOIN) tl_guard_start(visit);
    /* The steps of leaving use no thread-local storage, which may be a later agent's by then. */
    if (visit->step <= TL_STEP_COMMIT) tl_guard_enter();
    switch (visit->step) {
    case TL_STEP_JOIN: return join(visit);
    case TL_STEP_ANNOUNCE: return list_areas(visit, tl_modules_announce());
    case TL_STEP_STAGE: return list_areas(visit, tl_modules_stage());
    case TL_STEP_COMMIT: return tl_modules_commit(visit->has_writable_code);
    case TL_STEP_LIST: tl_ring_leave(); return list_areas(visit, tl_modules_settle());
    case TL_STEP_REVERT: return list_areas(visit, tl_modules_revert(visit->has_writable_code));
    case TL_STEP_UNJOIN: return unjoin(visit);
    case TL_STEP_FREE: return free_all(visit);
    default: return -EINVAL;
    }
}

/* The entry point of the agent's file. */
void tl_visit_enter(struct tl_visit *visit, bool works);

void tl_visit_enter(struct tl_visit *visit, bool works) {
    uint32_t turn = TL_VISIT_ARMED;
    if (atomic_compare_exchange_strong(&visit->turn, &turn, works ? TL_VISIT_WORKING : TL_VISIT_OVER) &&
        works) {
        visit->finisher = (uintptr_t)tl_finisher;
        visit->result = take_step(visit);
        atomic_store(&visit->turn, TL_VISIT_OVER);
    }
    while (atomic_load(&visit->turn) == TL_VISIT_WORKING) TL_SYSCALL(sched_yield, 0);
}
