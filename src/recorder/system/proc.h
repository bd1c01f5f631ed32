/* system/ asks the kernel about processes and about what this user may do. It has no thread of its own but
 * the poller, and any thread may call it unless a header says otherwise. This header reads the small text
 * files of /proc. */
#ifndef TL_RECORDER_SYSTEM_PROC_H
#define TL_RECORDER_SYSTEM_PROC_H

#include "core/base/array.h"
#include "core/base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* A file that is read again and again. It stays open while descriptors are plentiful. All zeros is a new one.
 */
struct tl_proc_file {
    int kept; /* one more than its descriptor */
};

/* Reads the start of the file, and adds a NUL. False, with no text, if it cannot. `file` may be NULL. */
bool tl_proc_read(struct tl_proc_file *file, char *text, size_t capacity, const char *path_format, ...)
    TL_PRINTF(4, 5);
void tl_proc_close(struct tl_proc_file *file);

/* The number after the `label` that begins a line; 0 if there is none. */
int64_t tl_proc_labelled(const char *text, const char *label);
/* Reads the numbers at the start of the text. Those that are missing are 0. */
void tl_proc_numbers(const char *text, int64_t *numbers, size_t count);

/* A stat file. Fields are numbered as in proc(5). */
struct tl_proc_stat {
    char state;
    int64_t fields[40];
};

enum {
    TL_STAT_PARENT = 4,
    TL_STAT_FLAGS = 9,
    TL_STAT_MINOR_FAULTS,
    TL_STAT_CHILDRENS_FAULTS,
    TL_STAT_MAJOR_FAULTS,
    TL_STAT_USER_TIME = 14,
    TL_STAT_SYSTEM_TIME,
    TL_STAT_THREADS = 20,
    TL_STAT_START_TIME = 22,
    TL_STAT_RESIDENT_PAGES = 24,
    TL_STAT_CODE_START = 26,
    TL_STAT_STACK_START = 28,
    TL_STAT_PROCESSOR = 39,
};

bool tl_proc_parse_stat(const char *text, struct tl_proc_stat *stat);
/* Ends the text of a stat file after the name in it, and returns that name, or "". */
const char *tl_proc_cut_name(char *text);
/* False if the process is gone. While `file` stays open, that is also so if another has taken its pid. */
bool tl_proc_read_stat(struct tl_proc_file *file, uint32_t pid, struct tl_proc_stat *stat);

/* False if the thread is gone. */
bool tl_proc_read_thread_stat(uint32_t pid, uint32_t tid, struct tl_proc_stat *stat);

/* The end of /proc/loadavg. */
struct tl_proc_load {
    int32_t runnable;    /* threads, on the whole machine */
    uint32_t newest_pid; /* the last pid or tid that was given out */
};

struct tl_proc_load tl_proc_parse_load(const char *text);

typedef TL_ARRAY(uint32_t) tl_task_ids;

/* Each appends to the list. */
void tl_proc_processes(tl_task_ids *pids);
void tl_proc_threads(uint32_t pid, tl_task_ids *tids);
void tl_proc_children(uint32_t pid, uint32_t tid, tl_task_ids *pids);

/* `pid`, or another of its threads if the first has ended and so shows no memory. */
uint32_t tl_proc_live_thread(uint32_t pid);
/* A zombie is not alive, unless it is just the process's first thread that has ended. */
bool tl_proc_is_alive(uint32_t pid);
/* Opens /proc/PID/NAME, to be closed on exec. */
int tl_proc_open(uint32_t pid, const char *name, int flags);

/* Copies from a thread's memory, up to where that ends. Returns the size or a negative errno. */
ssize_t tl_proc_copy(uint32_t tid, uint64_t address, void *to, size_t size);

struct tl_task {
    uint32_t pid, tid;
    /* From tl_proc_read_task. */
    uint32_t parent_pid;
    char state;
    int64_t cpu_ticks;
};

typedef TL_ARRAY(struct tl_task) tl_tasks;

/* Appends the threads of a process and of its descendants, apart from ourselves. */
void tl_proc_tree_threads(uint32_t pid, tl_tasks *tasks);
/* False if it is gone. */
bool tl_proc_read_task(struct tl_task *task);

#endif
