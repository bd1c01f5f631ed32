/* Comes before each source of the recorder that is built with ThreadSanitizer. Every pthread_create then adds
 * its file's name to "threads". The system calls are raw, so that the sanitizer infers no order from them. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline void log_thread(const char *line, size_t size) {
    long fd = syscall(SYS_openat, AT_FDCWD, "threads", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
    syscall(SYS_write, fd, line, size);
    syscall(SYS_close, fd);
}

#define pthread_create(...) (log_thread(__FILE__ "\n", sizeof __FILE__), pthread_create(__VA_ARGS__))
