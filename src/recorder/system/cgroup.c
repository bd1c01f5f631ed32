#include "recorder/system/cgroup.h"

#include "core/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { NS_PER_US = 1000 };

/* `list` has `size` bytes of words between commas. */
static bool lists_cpu(const char *list, size_t size) {
    for (size_t at = 0, length = 0; at < size; at += length + 1) {
        length = TL_MIN(strcspn(list + at, ","), size - at);
        if (length == strlen("cpu") && tl_starts_with(list + at, "cpu")) return true;
    }
    return false;
}

/* A line is NUMBER:CONTROLLERS:PATH. The one without controllers is version 2's, which has the CPU controller
 * only if no other line does. */
char *tl_cgroup_path(const char *text, bool *is_v1) {
    const char *found = NULL;
    *is_v1 = false;
    for (const char *line = text, *end = NULL; !*is_v1 && (end = strchr(line, '\n')); line = end + 1) {
        const char *first = memchr(line, ':', (size_t)(end - line));
        const char *second = first ? memchr(first + 1, ':', (size_t)(end - first - 1)) : NULL;
        if (!second) continue;
        *is_v1 = lists_cpu(first + 1, (size_t)(second - first - 1));
        if (*is_v1 || second == first + 1) found = second + 1;
    }
    if (!found || *found != '/' || tl_starts_with(found, "/../") || tl_starts_with(found, "/..\n"))
        return NULL;
    return tl_strndup(found, strcspn(found, "\n"));
}

/* The kernel writes a space, for one, as \040. */
static void unescape(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ = (char)(is_escape ? (from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0') : *from);
        if (is_escape) from += 3;
    }
    *to = '\0';
}

struct mount {
    char *root; /* the cgroup that it shows */
    char *point;
};

/* Returns false unless the line mounts the CPU controller's hierarchy. `mount` points into the line. */
static bool parse_mount(char *line, bool is_v1, struct mount *mount) {
    enum { ROOT = 3, POINT, TYPE = 0, OPTIONS = 2 };
    char *separator = strstr(line, " - ");
    if (!separator) return false;
    *separator = '\0';
    char *rest = separator + strlen(" - "), *before[POINT + 1], *after[OPTIONS + 1];
    for (size_t i = 0; i < TL_COUNT(before); i++) before[i] = strsep(&line, " ");
    for (size_t i = 0; i < TL_COUNT(after); i++) after[i] = strsep(&rest, " \n");
    if (!before[POINT] || !after[OPTIONS] || strcmp(after[TYPE], is_v1 ? "cgroup" : "cgroup2") != 0)
        return false;
    *mount = (struct mount){before[ROOT], before[POINT]};
    unescape(mount->root);
    unescape(mount->point);
    return !is_v1 || lists_cpu(after[OPTIONS], strlen(after[OPTIONS]));
}

char *tl_cgroup_folder(FILE *mounts, const char *path, bool is_v1) {
    char *folder = NULL, *line = NULL;
    /* A later mount may hide an earlier one, so the last that fits is taken. */
    for (size_t capacity = 0; getline(&line, &capacity, mounts) > 0;) {
        struct mount mount;
        if (!parse_mount(line, is_v1, &mount) || !tl_starts_with(path, mount.root)) continue;
        const char *below = strcmp(mount.root, "/") == 0 ? path : path + strlen(mount.root);
        if (*below && *below != '/') continue;
        tl_free(folder);
        folder = tl_format("%s%s", mount.point, strcmp(below, "/") == 0 ? "" : below);
    }
    free(line);
    return folder;
}

struct tl_throttling tl_cgroup_throttling(const char *text) {
    uint64_t v1_ns = (uint64_t)tl_proc_labelled(text, "throttled_time ");
    uint64_t v2_us = (uint64_t)tl_proc_labelled(text, "throttled_usec ");
    return (struct tl_throttling){(uint64_t)tl_proc_labelled(text, "nr_throttled "),
                                  v1_ns + v2_us * NS_PER_US};
}

/* Without a quota, version 1 has -1 in its place and version 2 has "max". */
uint64_t tl_cgroup_quota_period_ns(const char *folder, bool is_v1) {
    char text[64];
    int64_t quota_and_period[2];
    tl_proc_read(NULL, text, sizeof text, "%s/%s", folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max");
    tl_proc_numbers(text, quota_and_period, TL_COUNT(quota_and_period));
    if (quota_and_period[0] <= 0) return 0;
    if (is_v1 && tl_proc_read(NULL, text, sizeof text, "%s/cpu.cfs_period_us", folder))
        tl_proc_numbers(text, &quota_and_period[1], 1);
    return (uint64_t)quota_and_period[1] * NS_PER_US;
}
