/* Finding the file behind a running program's code, whatever has become of its name. */
#include "core/base/files.h"
#include "core/base/memory.h"
#include "core/base/text.h"
#include "recorder/inject/code_mappings.h"
#include "recorder/modules/module_file.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

/* A copy of this test, which runs until its input ends. */
struct program {
    char *path;
    pid_t pid;
    int input;
    struct stat status;
};

static void copy_own_file(const char *path) {
    int from = open("/proc/self/exe", O_RDONLY), to = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    ssize_t size = 1;
    while (size > 0) size = sendfile(to, from, NULL, 1 << 24);
    assert_int_equal(size, 0);
    close(from);
    close(to);
}

static int start_program(void **state) {
    static struct program program;
    char here[PATH_MAX];
    assert_non_null(getcwd(here, sizeof here));
    program.path = tl_format("%s/program-%d", here, getpid());
    copy_own_file(program.path);
    assert_int_equal(stat(program.path, &program.status), 0);
    int input[2], output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    program.pid = fork();
    if (!program.pid) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execl(program.path, program.path, "wait", NULL);
        _exit(1);
    }
    close(input[0]);
    close(output[1]);
    assert_int_equal(read(output[0], &(char){0}, 1), 1);
    close(output[0]);
    program.input = input[1];
    *state = &program;
    return 0;
}

static int end_program(void **state) {
    struct program *program = *state;
    close(program->input);
    waitpid(program->pid, NULL, 0);
    unlink(program->path);
    tl_free(program->path);
    return 0;
}

static struct tl_module_file find_by_path(const struct program *program) {
    return tl_module_file_of_path((uint32_t)program->pid, program->path, program->status.st_dev,
                                  program->status.st_ino);
}

static void replace(const struct program *program) {
    assert_int_equal(unlink(program->path), 0);
    copy_own_file(program->path);
}

static void the_injector_opens_a_deleted_program(void **state) {
    const struct program *program = *state;
    assert_int_equal(unlink(program->path), 0);
    tl_code_mappings mappings = tl_code_mappings_read(program->pid);
    size_t opened = 0;
    TL_EACH (mapping, &mappings) {
        if (!tl_starts_with(mapping->path, program->path)) continue;
        struct tl_module *module = tl_code_mapping_open(program->pid, mapping);
        assert_non_null(module);
        assert_string_equal(module->path, program->path);
        tl_module_close(module);
        opened++;
    }
    assert_true(opened);
    tl_code_mappings_release(&mappings);
}

/* Under qemu, the link leads to the emulator. */
static bool has_link_to_executable(const struct program *program) {
    struct stat status;
    char *link = tl_format("/proc/%d/exe", program->pid);
    bool is_program = !stat(link, &status) && status.st_ino == program->status.st_ino;
    tl_free(link);
    return is_program;
}

static void a_replaced_program_is_found_and_keeps_its_name(void **state) {
    const struct program *program = *state;
    if (!has_link_to_executable(program)) skip();
    replace(program);
    struct tl_module_file file = find_by_path(program);
    assert_int_equal(file.status.st_ino, program->status.st_ino);
    struct tl_module *module = NULL;
    assert_int_equal(tl_module_file_open(&file, &module, NULL), 0);
    assert_string_equal(module->name, tl_basename(program->path));
    tl_module_close(module);
    tl_module_file_release(&file);
}

static void a_file_that_was_let_go_opens_until_it_is_replaced(void **state) {
    const struct program *program = *state;
    struct tl_module_file file = find_by_path(program);
    tl_module_file_let_go(&file);
    struct tl_module *module = NULL;
    assert_int_equal(tl_module_file_open(&file, &module, NULL), 0);
    tl_module_close(module);
    replace(program);
    assert_int_equal(tl_module_file_open(&file, &module, NULL), -ESTALE);
    assert_null(module);
    tl_module_file_release(&file);
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return write(STDOUT_FILENO, "", 1) != 1 || read(STDIN_FILENO, &(char){0}, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_injector_opens_a_deleted_program, start_program, end_program),
        cmocka_unit_test_setup_teardown(a_replaced_program_is_found_and_keeps_its_name, start_program,
                                        end_program),
        cmocka_unit_test_setup_teardown(a_file_that_was_let_go_opens_until_it_is_replaced, start_program,
                                        end_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
