/* The capture that the viewer shows. Its file may grow or be replaced meanwhile, so each request holds a
 * snapshot: the file as it was when it was last opened. */
#ifndef TL_OUTPUT_VIEW_SNAPSHOT_H
#define TL_OUTPUT_VIEW_SNAPSHOT_H

#include "core/capture/capture.h"

struct tl_snapshot;
struct tl_watched_file;

int tl_watched_file_open(const char *path, struct tl_watched_file **file, struct tl_error *error);
/* Watches a file that is about to be written. Whatever has that name now is ignored. */
struct tl_watched_file *tl_watched_file_await(const char *path);
/* Wraps a capture that is open already, and stays the caller's. It is never reopened. */
struct tl_watched_file *tl_watched_file_borrow(const char *name, struct tl_capture *capture);
void tl_watched_file_close(struct tl_watched_file *file); /* accepts NULL */
const char *tl_watched_file_path(const struct tl_watched_file *file);

/* Any thread. With `refresh`, a file that has changed is opened anew, if it can be. Returns NULL while an
 * awaited file has not been written.
 */
struct tl_snapshot *tl_snapshot_take(struct tl_watched_file *file, bool refresh);
void tl_snapshot_release(struct tl_snapshot *snapshot); /* accepts NULL */

const struct tl_capture *tl_snapshot_capture(const struct tl_snapshot *snapshot);
/* Counts the times that the file was opened. */
uint64_t tl_snapshot_version(const struct tl_snapshot *snapshot);

/* A result that is computed once for each snapshot, and cached. */
struct tl_memo {
    void *(*make)(const struct tl_capture *capture);
    void (*free)(void *made);
};

/* Any thread may call this. The first computes the result, and the others wait for it. The result lasts as
 * long as the snapshot. */
void *tl_snapshot_memo(struct tl_snapshot *snapshot, const struct tl_memo *memo);

#endif
