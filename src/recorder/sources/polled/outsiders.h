/* Looks for processes that are not recorded and use a CPU. Those that have run lately are read at each poll.
 * The others are searched only while more threads are runnable than the known processes account for. Both
 * jobs have budgets, which add up to 2% of a CPU. One thread at a time. */
#ifndef TL_RECORDER_SOURCES_POLLED_OUTSIDERS_H
#define TL_RECORDER_SOURCES_POLLED_OUTSIDERS_H

#include "recorder/sources/polled/contention_log.h"

struct tl_outsiders;

/* `recorded` has the pids of the program's processes, and is read during each poll. Returns NULL if `log` is
 * NULL, or if /proc belongs to another pid namespace. */
struct tl_outsiders *tl_outsiders_new(struct tl_contention_log *log, const struct tl_map *recorded);
/* `recorded_cpu_ns` is the CPU time of the program's processes so far. */
void tl_outsiders_poll(struct tl_outsiders *outsiders, uint64_t recorded_cpu_ns);
void tl_outsiders_free(struct tl_outsiders *outsiders);

#endif
