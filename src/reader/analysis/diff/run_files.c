#include "reader/analysis/diff/run_files.h"

#include "core/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_run(struct tl_run_files *files, const char *path, struct tl_error *error) {
    struct tl_capture *capture = NULL;
    int result = tl_capture_open(path, &capture, error);
    if (result) return result;
    TL_PUSH(&files->runs, tl_diff_run_of(capture, &files->selection));
    tl_capture_close(capture);
    return 0;
}

/* `record` renames the capture that it replaces, which may be of another build. */
static bool is_replaced(const char *path) {
    const char *ending = strrchr(path, '.');
    if (!ending || strcmp(ending, ".old") != 0) return false;
    char *successor = tl_strndup(path, (size_t)(ending - path));
    bool exists = access(successor, F_OK) == 0;
    tl_free(successor);
    return exists;
}

/* A run that was left out in silence, or counted though it is not whole, would falsify the noise. */
static int read_entry(struct tl_run_files *files, const char *path, struct tl_error *error) {
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return TL_FAIL(error, EINVAL, "%s is not a file", path);
    int result = read_run(files, path, error);
    if (result || !TL_LAST(&files->runs).is_damaged) return result;
    return TL_FAIL(error, EBADMSG, "%s is damaged, cut off or still being recorded", path);
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

int tl_run_files_read(struct tl_run_files *files, const char *path, struct tl_error *error) {
    struct stat folder;
    if (stat(path, &folder) || !S_ISDIR(folder.st_mode)) return read_run(files, path, error);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, alphasort), result = 0;
    if (count < 0) return TL_FAIL(error, errno, "cannot read the folder %s: %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char *entry = tl_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (!result && !is_replaced(entry)) result = read_entry(files, entry, error);
        tl_free(entry);
        free(entries[i]);
    }
    free((void *)entries);
    files->has_bad_entry = result != 0;
    if (result || files->runs.count) return result;
    return TL_FAIL(error, ENOENT,
                   "the folder %s holds no capture; record each run into a file of its own there", path);
}
