/* Tells whether a page can be read. Asking the kernel takes a system call, so a yes is remembered for a few
 * milliseconds, or until the program next changes its mappings. Any thread; signal-safe. */
#ifndef TL_AGENT_PAGES_H
#define TL_AGENT_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_PAGE_SIZE = 4096 };

/* `now` is in the ring's ticks. */
bool tl_page_is_readable(uintptr_t page, uint64_t now);

/* Around a call that may take pages away. Nothing is remembered before the first, which shows that such calls
 * are seen. */
void tl_pages_begin_change(void);
void tl_pages_end_change(void);
/* For a change whose end will not be seen. */
void tl_pages_forget(void);
bool tl_system_call_changes_pages(long number);

#endif
