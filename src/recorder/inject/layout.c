#include "recorder/inject/layout.h"

#include "recorder/system/proc.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_VECTOR_ENTRIES = 128, MOST_MODULES = 4096 };

static uint64_t vector_value(const Elf64_auxv_t *entry, uint64_t type) {
    while (entry->a_type != AT_NULL && entry->a_type != type) entry++;
    return entry->a_un.a_val;
}

static uint64_t find_loader(const struct tl_tracee *tracee, uint64_t dynamic) {
    for (Elf64_Dyn entry; tl_tracee_read(tracee, dynamic, &entry, sizeof entry) && entry.d_tag;
         dynamic += sizeof entry)
        if (entry.d_tag == DT_DEBUG) return entry.d_un.d_ptr;
    return 0;
}

static uint64_t room_of_segment(const Elf64_Phdr *segment) {
    return segment->p_type == PT_TLS ? segment->p_memsz + segment->p_align : 0;
}

/* An upper bound on the libraries' share of each thread's static TLS block. */
static uint64_t libraries_tls_size(const struct tl_tracee *tracee, uint64_t loader) {
    struct r_debug list = {0};
    tl_tracee_read(tracee, loader, &list, sizeof list);
    struct link_map map = {.l_next = list.r_map};
    uint64_t size = 0;
    for (int i = 0; i < MOST_MODULES && tl_tracee_read(tracee, (uintptr_t)map.l_next, &map, sizeof map);
         i++) {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
        if (!i || !tl_tracee_read(tracee, map.l_addr, &header, sizeof header) ||
            memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
            continue;
        uint64_t at = map.l_addr + header.e_phoff;
        for (int left = header.e_phnum; left && tl_tracee_read(tracee, at, &segment, sizeof segment);
             left--, at += sizeof segment)
            size += room_of_segment(&segment);
    }
    return size;
}

/* glibc keeps the area in its control block, and from 2.41 beyond all static thread-local data. One that the
 * program has registered by itself may lie anywhere, and so at no fixed offset. */
static int64_t find_rseq_offset(const struct tl_tracee *tracee, const struct tl_agent_control *control,
                                uint64_t own_tls_size) {
    const struct tl_held_thread *worker = tl_tracee_worker(tracee);
    int64_t offset = (int64_t)(worker->rseq - worker->state.thread_pointer);
    TL_EACH (thread, &tracee->threads)
        if (thread->rseq && thread->rseq - thread->state.thread_pointer != (uint64_t)offset) return 0;
    uint64_t distance = (uint64_t)llabs(offset), near = own_tls_size + (uint64_t)getpagesize();
    bool is_static =
        distance < near || (control->loader && distance - near < libraries_tls_size(tracee, control->loader));
    return worker->rseq && is_static ? offset : 0;
}

static bool describe_program(const struct tl_tracee *tracee, pid_t tid, struct tl_agent_control *control) {
    Elf64_auxv_t vector[MOST_VECTOR_ENTRIES] = {0};
    tl_proc_read(NULL, (char *)vector, sizeof vector - sizeof *vector, "/proc/%d/auxv", tid);
    uint64_t segments = vector_value(vector, AT_PHDR);
    /* A static program has no PT_PHDR, but its segments follow its header. */
    Elf64_Ehdr header = {0};
    tl_tracee_read(tracee, segments - sizeof header, &header, sizeof header);
    control->bias = vector_value(vector, AT_ENTRY) - header.e_entry;
    bool is_static = true;
    uint64_t tls_size = 0;
    for (uint64_t i = 0; i < vector_value(vector, AT_PHNUM); i++) {
        Elf64_Phdr segment;
        if (!tl_tracee_read(tracee, segments + i * sizeof segment, &segment, sizeof segment)) return false;
        if (segment.p_type == PT_PHDR) control->bias = segments - segment.p_vaddr;
        if (segment.p_type == PT_DYNAMIC) control->dynamic = segment.p_vaddr;
        if (segment.p_type == PT_INTERP) is_static = false;
        tls_size += room_of_segment(&segment);
    }
    if (!is_static) control->loader = find_loader(tracee, control->bias + control->dynamic);
    control->rseq_offset = find_rseq_offset(tracee, control, tls_size);
    return segments && (is_static || control->loader);
}

bool tl_layout_describe(const struct tl_tracee *tracee, struct tl_agent_control *control) {
    const struct tl_held_thread *thread = tl_tracee_worker(tracee);
    uint64_t pointer = thread->state.thread_pointer;
    uint64_t robust_list = 0;
    struct tl_control_block block;
    if (syscall(SYS_get_robust_list, thread->tid, &robust_list, &(size_t){0}) || !robust_list ||
        !tl_cpu_control_block((int64_t)(robust_list - pointer), &block))
        return false;
    control->room_offset = block.room;
    control->room_size = block.room_size;
    control->tid_offset = block.tid;
    return describe_program(tracee, thread->tid, control);
}
