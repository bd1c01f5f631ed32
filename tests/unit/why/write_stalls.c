/* Writes to standard output a capture for which `why handle --json` has every key of chains and hangs. */
#include "story.h"

#include <stdio.h>

enum { END = START + 60000, LAST = END + 1000000 };

int main(void) {
    begin_story(NULL);
    slow_call(60000);
    WAITS(SERVER, START, END, FUTEX, "handle|cache_get" LOCKING, .key = OUTER, .waker = JANITOR);
    span(JANITOR, REQUEST, START, END);
    preempted(JANITOR, START, END - 10);
    EVENT(CONTENTION, 0, START, END, .contention = {TL_CONTENTION_PROCESS, 1, 1000, 77, .name = "backup"});

    tl_span_begin(story.spans[SERVER], HANDLE, US(END + 10));
    tl_span_abandon(story.spans[SERVER], US(LAST));
    WAITS(SERVER, END + 20, LAST, FUTEX, "handle|cache_get" LOCKING, .outcome = TL_WAIT_UNFINISHED,
          .key = OUTER, .waker = SERVER);

    finish_story();
    struct tl_buffer bytes = scratch_bytes(&scene.scratch);
    bool is_written = fwrite(bytes.bytes, 1, bytes.size, stdout) == bytes.size;
    tl_buffer_release(&bytes);
    return !is_written;
}
