#include "cli/diff_runs.h"

#include "cli/input.h"
#include "core/base/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_run(const struct tl_arguments *arguments, const char *path, tl_diff_runs *runs) {
    struct tl_input input;
    int status = tl_input_open(&input, arguments, path);
    if (status) return status;
    TL_PUSH(runs, tl_diff_run_of(input.capture, &input.selection));
    tl_input_close(&input);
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
static int read_member(const struct tl_arguments *arguments, const char *path, tl_diff_runs *runs) {
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        tl_complain("%s is not a file", path);
    else if (read_run(arguments, path, runs) == 0 && !TL_LAST(runs).is_damaged)
        return 0;
    else if (runs->count && TL_LAST(runs).is_damaged)
        tl_complain("%s is damaged, cut off or still being recorded", path);
    tl_complain("a folder of runs must hold whole captures and nothing else");
    return TL_EXIT_FAILURE;
}

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

int tl_read_runs(const struct tl_arguments *arguments, const char *path, tl_diff_runs *runs) {
    struct stat folder;
    if (stat(path, &folder) || !S_ISDIR(folder.st_mode)) return read_run(arguments, path, runs);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, alphasort), status = 0;
    if (count < 0) {
        tl_complain("cannot read the folder %s: %s", path, strerror(errno));
        return TL_EXIT_FAILURE;
    }
    for (int i = 0; i < count; i++) {
        char *member =
            tl_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (!status && !is_replaced(member)) status = read_member(arguments, member, runs);
        tl_free(member);
        free(entries[i]);
    }
    free((void *)entries);
    if (status || runs->count) return status;
    tl_complain("the folder %s holds no capture; record each run into a file of its own there", path);
    return TL_EXIT_FAILURE;
}
