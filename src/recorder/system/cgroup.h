/* Finds a process's cgroup for the CPU controller, in either version, and reads how it was throttled. */
#ifndef TL_RECORDER_SYSTEM_CGROUP_H
#define TL_RECORDER_SYSTEM_CGROUP_H

#include "recorder/system/proc.h"

#include <stdio.h>

/* `text` is that of /proc/PID/cgroup. Returns the cgroup's path, which begins with a slash, or NULL if it
 * lies outside our cgroup namespace. Free it with tl_free. */
char *tl_cgroup_path(const char *text, bool *is_v1);
/* `mounts` is a mountinfo file. Returns the folder of the cgroup's files, or NULL if no mount shows it. Free
 * it with tl_free. */
char *tl_cgroup_folder(FILE *mounts, const char *path, bool is_v1);

/* Totals of a cgroup. They are 0 until it has run under a quota. */
struct tl_throttling {
    uint64_t periods; /* that ended with the cgroup throttled */
    uint64_t ns;      /* the sum over all CPUs, which grows only as a throttling ends */
};

/* `text` is that of a cpu.stat file. */
struct tl_throttling tl_cgroup_throttling(const char *text);
/* The period in which the cgroup's quota is renewed, or 0 if it has no quota. */
uint64_t tl_cgroup_quota_period_ns(const char *folder, bool is_v1);

#endif
