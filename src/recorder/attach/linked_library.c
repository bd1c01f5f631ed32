#include "recorder/attach/linked_library.h"

#include "core/base/text.h"
#include "core/ring/guest_exports.h"
#include "recorder/inject/check.h"
#include "recorder/system/maps.h"
#include "recorder/system/ptrace_access.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 64, MOST_NOTES = 4096 };

static bool peek(const struct tl_linked_library *linked, uint64_t address, void *bytes, size_t size) {
    return pread(linked->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool poke(const struct tl_linked_library *linked, size_t offset, const void *bytes, size_t size) {
    return pwrite(linked->memory, bytes, size, (off_t)(linked->attach_control + offset)) == (ssize_t)size;
}

static void read_notes(struct tl_linked_library *linked, uint64_t address, const Elf64_Phdr *segment) {
    alignas(8) uint8_t copy[MOST_NOTES];
    struct tl_cursor notes = tl_cursor_over(copy, TL_MIN(segment->p_memsz, sizeof copy));
    if (!peek(linked, address, copy, notes.left)) return;
    for (uintptr_t place; (place = tl_next_exports(&notes));) {
        struct tl_guest_exports exports;
        if (!peek(linked, address + (place - (uintptr_t)copy), &exports, sizeof exports) || !exports.version)
            continue;
        linked->has_other_version |= exports.version != TL_ARENA_VERSION && exports.library;
        if (exports.version != TL_ARENA_VERSION) continue;
        if (exports.attach_control) linked->attach_control = (uintptr_t)exports.attach_control;
    }
}

static void read_module(struct tl_linked_library *linked, uint64_t start) {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    if (!peek(linked, start, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phnum > MOST_SEGMENTS ||
        !peek(linked, start + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return;
    const Elf64_Phdr *end = segments + header.e_phnum, *first = segments;
    while (first < end && first->p_type != PT_LOAD) first++;
    for (const Elf64_Phdr *segment = segments; first < end && segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            read_notes(linked, start - (first->p_vaddr - first->p_offset) + segment->p_vaddr, segment);
}

/* Looks only at files with code, as reading from a device's memory may set something off. */
static void find_attach_control(struct tl_linked_library *linked) {
    uint64_t start = 0, inode = 0; /* of the last file that was mapped from its first byte */
    struct tl_maps maps = tl_maps_open(linked->target->pid);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping);) {
        /* With some linkers, the code shares the file's first page. */
        if (!mapping.file_offset && (!maps.is_code || mapping.inode != inode)) {
            start = mapping.address;
            inode = mapping.inode;
        }
        if (!maps.is_code || !inode || mapping.inode != inode) continue;
        read_module(linked, start);
        inode = 0;
    }
}

void tl_linked_library_open(struct tl_linked_library *linked, const struct tl_target *target) {
    *linked = (struct tl_linked_library){
        target, .memory = tl_proc_open(tl_proc_live_thread(target->pid), "mem", O_RDWR)};
    find_attach_control(linked);
}

static bool read_attach_control(const struct tl_linked_library *linked,
                                struct tl_attach_control *attach_control) {
    return linked->attach_control &&
           peek(linked, linked->attach_control, attach_control, sizeof *attach_control);
}

enum tl_clock tl_linked_library_clock(const struct tl_linked_library *linked) {
    struct tl_attach_control attach_control;
    if (!read_attach_control(linked, &attach_control)) return tl_clock_choose();
    return attach_control.clock == TL_CLOCK_CYCLES ? TL_CLOCK_CYCLES : TL_CLOCK_MONOTONIC;
}

static bool request_attach(const struct tl_linked_library *linked, int32_t arena_id) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "TL_ATTACH_REQUESTED is the second byte");
    return poke(linked, offsetof(struct tl_attach_control, refusal), &(int32_t){0}, sizeof(int32_t)) &&
           poke(linked, offsetof(struct tl_attach_control, arena_id), &arena_id, sizeof arena_id) &&
           poke(linked, offsetof(struct tl_attach_control, active) + 1, &(uint8_t){TL_ATTACH_REQUESTED >> 8},
                1);
}

static void warn(struct tl_recording *recording, const char *cause) {
    char *text = tl_format("the program's zones are missing, as %s", cause);
    tl_recording_warn(recording, text);
    tl_free(text);
}

static void warn_of_memory(struct tl_recording *recording) {
    char *advice = tl_tracing_advice(0);
    char *text = tl_format("the process's memory may not be read, so waits have no stacks and any zones are "
                           "missing; %s",
                           advice);
    tl_recording_warn(recording, text);
    tl_free(text);
    tl_free(advice);
}

void tl_linked_library_start(struct tl_linked_library *linked, const struct tl_arena_view *view,
                             struct tl_recording *recording) {
    if (linked->memory < 0) warn_of_memory(recording);
    if (!linked->attach_control && linked->has_other_version)
        warn(recording, "its libtickline is not the recorder's version");
    struct tl_attach_control attach_control;
    /* A child that was forked after its parent was started is recording already. */
    if (!read_attach_control(linked, &attach_control) ||
        (attach_control.arena_id == view->id && attach_control.active))
        return;
    const char *cause = tl_inject_sharing_obstacle((pid_t)linked->target->pid);
    if (!cause) tl_inject_share_arena((pid_t)linked->target->pid, view);
    linked->was_started = !cause && request_attach(linked, view->id);
    if (!linked->was_started) warn(recording, cause ? cause : "its memory cannot be written");
}

void tl_linked_library_stop(struct tl_linked_library *linked, struct tl_recording *recording) {
    struct tl_attach_control attach_control;
    if (!linked->was_started || !read_attach_control(linked, &attach_control)) return;
    if (attach_control.refusal == EALREADY)
        warn(recording, "they go to the tickline that launched it");
    else if (attach_control.refusal)
        warn(recording, "it could not map the recorder's memory");
    request_attach(linked, -1);
}

void tl_linked_library_close(struct tl_linked_library *linked) {
    if (linked->memory >= 0) close(linked->memory);
}
