/* Reads memory that another thread may take away at any moment. Any thread; signal-safe.
 *
 * Having the kernel copy is always safe, but slow. A direct read is safe if its page was found readable, and
 * no call that takes pages away has begun since. It checks that in an rseq section, and each such call first
 * has the kernel abort every section that is under way. */
#ifndef TL_GUEST_AGENT_PROCESS_PAGES_H
#define TL_GUEST_AGENT_PROCESS_PAGES_H

#include "core/ring/arena.h"

enum { TL_PAGE_SIZE = 4096 };

/* Before any module is patched. */
void tl_pages_start(const struct tl_arena_view *view);

/* Each of these two reads within one page. The first is false also where a direct read is not safe. `now` is
 * in the ring's ticks. */
bool tl_page_read_directly(void *to, uintptr_t address, size_t size, uint64_t now);
bool tl_page_read_carefully(void *to, uintptr_t address, size_t size);
/* Counts a value that could not be read directly. The user is told if there are many. */
void tl_pages_count_slow_reading(void);
/* Asks the kernel. Another thread may make the answer untrue at once. */
bool tl_pages_are_readable(const void *start, size_t size);

/* Call these around whatever may take pages away. If the end never comes, reading just costs more. Nothing is
 * read directly before the first change, which shows that such calls are seen. */
void tl_pages_begin_change(void);
void tl_pages_end_change(void);
bool tl_system_call_changes_pages(long number);
/* Between those two: what that system call, or its function in the C library, has returned. */
void tl_pages_note_result(long number, const long *arguments, long result);

#endif
