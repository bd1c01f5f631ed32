#include "reader/analysis/common/system_code.h"

#include "code/symbols/module.h"
#include "code/symbols/plain_name.h"
#include "core/base/text.h"

#include <string.h>

static bool starts_with_any(const char *name, const char *const *prefixes) {
    while (*prefixes && !tl_starts_with(name, *prefixes)) prefixes++;
    return *prefixes;
}

static bool is_in_standard_crate(const char *path) {
    static const char *const crates[] = {"std::", "core::", "alloc::", "hashbrown::", NULL};
    return starts_with_any(path, crates);
}

/* A type such as str, [u8] or T names no crate, and nor does a trait within a method of slices. */
static bool is_standard_rust(const char *name) {
    if (*name != '<') return is_in_standard_crate(name);
    const char *trait = tl_name_trait(name), *type = name + 1;
    type += strspn(type, "&*[(");
    if (tl_starts_with(type, "mut ") || tl_starts_with(type, "dyn ")) type += strlen("mut ");
    while (*type == '[') type++;
    return (!trait || is_in_standard_crate(trait) || tl_starts_with(trait, "<[")) &&
           (is_in_standard_crate(type) || type[strcspn(type, ": <>")] != ':');
}

/* C++ programs have namespaces called core too. Their symbols add parameters to the name, or name no .rs
 * file. */
static bool is_rust(const struct tl_stack_frame_record *frame) {
    return strstr(frame->symbol, ".rs:") || !strcmp(frame->symbol, frame->function);
}

/* Inlined copies of local instances have no scope in their names, and nor have glibc's fortified wrappers. */
static bool is_from_standard_source(const struct tl_stack_frame_record *frame) {
    const char *file = frame->file;
    return frame->flags & TL_STACK_FRAME_INLINED &&
           (strstr(file, "/include/c++/") ||
            (tl_starts_with(file, "/usr/include/") && strstr(file, "/bits/")) ||
            tl_starts_with(file, "/rustc/") || tl_starts_with(file, "/usr/src/rustc-"));
}

bool tl_is_standard_library(const struct tl_stack_frame_record *frame) {
    static const char *const prefixes[] = {"std::",     "__gnu_cxx::", "__gthread_", "__glibcxx_",
                                           "__rustc::", "__rust_",     "__rdl_",     NULL};
    if (frame->flags & TL_STACK_FRAME_JIT) return false;
    return starts_with_any(frame->function, prefixes) || is_from_standard_source(frame) ||
           (is_rust(frame) && is_standard_rust(frame->function));
}

/* A static program has the C library within it, without line numbers. These are its functions that wait. */
static bool is_static_libc(const struct tl_stack_frame_record *frame) {
    static const char *const prefixes[] = {"__lll_",
                                           "__futex_",
                                           "futex_",
                                           "pthread_",
                                           "__pthread_",
                                           "___pthread_",
                                           "__new_sem_",
                                           "do_futex_wait",
                                           "__condvar_",
                                           "__libc_",
                                           "_IO_",
                                           "__syscall_cancel",
                                           "__internal_syscall_cancel",
                                           NULL};
    static const char *const names[] = {
        "accept",    "accept4",      "clock_nanosleep", "clone",        "clone3",
        "connect",   "epoll_pwait",  "epoll_wait",      "fcntl",        "fcntl64",
        "fdatasync", "flock",        "fsync",           "nanosleep",    "pause",
        "poll",      "ppoll",        "pread",           "pread64",      "pselect",
        "read",      "recv",         "recvfrom",        "recvmsg",      "sched_yield",
        "select",    "sem_post",     "sem_timedwait",   "sem_wait",     "send",
        "sendmsg",   "sendto",       "sigsuspend",      "sigtimedwait", "sigwait",
        "sleep",     "start_thread", "syscall",         "usleep",       "wait",
        "wait4",     "waitid",       "waitpid",         "write",        "writev"};
    if (*frame->file || frame->flags & TL_STACK_FRAME_JIT) return false;
    const char *name = frame->function + strspn(frame->function, "_");
    for (size_t i = 0; i < TL_COUNT(names); i++)
        if (*name == *names[i] && strcmp(name, names[i]) == 0) return true;
    return starts_with_any(frame->function, prefixes);
}

bool tl_is_system_code(const struct tl_capture *capture, const struct tl_stack_frame_record *frame) {
    return frame->flags & TL_STACK_FRAME_KERNEL || tl_is_standard_library(frame) ||
           tl_is_runtime_name(tl_capture_module(capture, frame->module)->name) || is_static_libc(frame);
}
