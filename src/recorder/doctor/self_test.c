#include "recorder/doctor/self_test.h"

#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns a file that holds the command's standard error, for the caller to close. */
static int run_for_errors(char *const *command) {
    int kept = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, kept, STDERR_FILENO);
    pid_t pid = 0;
    if (posix_spawn(&pid, command[0], &actions, NULL, command, environ) == 0) waitpid(pid, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    lseek(kept, 0, SEEK_SET);
    return kept;
}

struct tl_finding tl_try_hooks(bool (*has_a_call)(const char *path)) {
    char tickline[PATH_MAX] = "";
    if (readlink("/proc/self/exe", tickline, sizeof tickline - 1) < 0)
        return (struct tl_finding){false, tl_strdup("/proc is not mounted"), tl_strdup("mount it")};
    char *capture = tl_format("%s/tickline-XXXXXX", tl_scratch_directory());
    int fd = mkstemp(capture);
    if (fd < 0) {
        tl_free(capture);
        return (struct tl_finding){false, tl_format("not tried: cannot write in %s", tl_scratch_directory()),
                                   tl_strdup("set TMPDIR to a directory that you can write in")};
    }
    close(fd);
    int errors = run_for_errors((char *[]){tickline, "record", "--sample", "0", "-f", "exit", "-o", capture,
                                           "--", tickline, "--version", NULL});
    char complaint[512] = "";
    bool complained = read(errors, complaint, sizeof complaint - 1) > 0;
    close(errors);
    bool works = has_a_call(capture);
    unlink(capture);
    tl_free(capture);
    if (works)
        return (struct tl_finding){true, tl_strdup("a function was patched and its call recorded"), NULL};
    return (struct tl_finding){
        false,
        complained ? tl_strndup(complaint, strcspn(complaint, "\n")) : tl_strdup("no call was recorded"),
        tl_strdup("install the agent beside tickline, and let programs change their own code")};
}
