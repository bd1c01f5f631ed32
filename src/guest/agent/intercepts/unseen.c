#include "guest/agent/intercepts/unseen.h"

#include "core/base/syscall.h"
#include "core/ring/writer.h"

#define IMPORT(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))

extern const char go_cgo_entry[] IMPORT("_cgo_topofstack");
extern const char liburing_entry[] IMPORT("io_uring_queue_init");

bool tl_unseen_has_go(void) {
    return go_cgo_entry;
}

void tl_unseen_start(const struct tl_arena_view *view) {
    struct tl_arena *arena = view->arena;
    if (liburing_entry) arena->unseen |= TL_UNSEEN_QUEUED_IO;
    if (tl_unseen_has_go()) tl_arena_note_go(arena, (uint32_t)TL_SYSCALL(getpid, 0), TL_UNSEEN_GO);
}

void tl_unseen_note_system_call(long number) {
    if (number != SYS_io_uring_enter && number != SYS_io_submit) return;
    const struct tl_arena_view *view = tl_ring_arena();
    if (view && !(view->arena->unseen & TL_UNSEEN_QUEUED_IO)) view->arena->unseen |= TL_UNSEEN_QUEUED_IO;
}
