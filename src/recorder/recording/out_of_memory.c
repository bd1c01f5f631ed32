#include "recorder/recording/out_of_memory.h"

#include "core/base/malloc_allocator.h"
#include "core/base/mapping.h"
#include "core/ring/reader.h"
#include "recorder/recording/run_options.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL_STACK_SIZE = 2 << 20 };

static const struct tl_arena_view *_Atomic watched_view;
static _Atomic pid_t watched_program;

static void give_up(void) {
    static atomic_flag is_giving_up = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_giving_up)) pause();
    const struct tl_arena_view *view = watched_view;
    pid_t program = watched_program;
    if (view) tl_arena_stop(view);
    fputs(view ? "tickline: out of memory; the capture ends here, and the program goes on unrecorded\n"
               : "tickline: out of memory\n",
          stderr);
    if (program) TEMP_FAILURE_RETRY(waitpid(program, NULL, 0));
    _Exit(TL_EXIT_RECORDER_FAILED);
}

void tl_out_of_memory_prepare(void) {
    tl_on_out_of_memory = give_up;
    if (tl_address_space_limit() == UINT64_MAX) return;
    /* By default each thread would reserve 72 MB, for its stack and its malloc arena. */
    pthread_attr_t attributes;
    mallopt(M_ARENA_MAX, 1);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

void tl_out_of_memory_watch(const struct tl_arena_view *view, pid_t program) {
    watched_view = view;
    watched_program = program;
}
