#include "recorder/doctor/self_test.h"

#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns a file that holds the command's standard output or error, for the caller to close. */
static int run_for_output(char *const *command, int stream) {
    int kept = memfd_create("output", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO + STDERR_FILENO - stream, "/dev/null", O_WRONLY,
                                     0);
    posix_spawn_file_actions_adddup2(&actions, kept, stream);
    pid_t pid = 0;
    if (posix_spawn(&pid, command[0], &actions, NULL, command, environ) == 0) waitpid(pid, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    lseek(kept, 0, SEEK_SET);
    return kept;
}

static bool has_a_call(char *tickline, char *capture) {
    int output = run_for_output((char *[]){tickline, "report", "--json", capture, NULL}, STDOUT_FILENO);
    json_t *report = json_loadfd(output, 0, NULL);
    close(output);
    json_t *span = json_array_get(json_object_get(report, "spans"), 0);
    bool found = json_integer_value(json_object_get(span, "calls")) > 0;
    json_decref(report);
    return found;
}

struct tl_finding tl_try_hooks(void) {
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
    int errors = run_for_output((char *[]){tickline, "record", "--sample", "0", "-f", "exit", "-o", capture,
                                           "--", tickline, "--version", NULL},
                                STDERR_FILENO);
    char complaint[512] = "";
    bool complained = read(errors, complaint, sizeof complaint - 1) > 0;
    close(errors);
    bool works = has_a_call(tickline, capture);
    unlink(capture);
    tl_free(capture);
    if (works)
        return (struct tl_finding){true, tl_strdup("a function was patched and its call recorded"), NULL};
    return (struct tl_finding){
        false,
        complained ? tl_strndup(complaint, strcspn(complaint, "\n")) : tl_strdup("no call was recorded"),
        tl_strdup("install the agent beside tickline, and let programs change their own code")};
}
