/* A capture's processes and threads, so that every source knows one by the same id. Sources lag behind each
 * other, and pids are reused, so each is found by its number and a time in its life, in ticks since the
 * start. Needs just libc. One thread at a time. */
#ifndef TL_CORE_INGEST_THREAD_TABLE_H
#define TL_CORE_INGEST_THREAD_TABLE_H

#include "core/base/map.h"
#include "core/format/tick/writer.h"

/* One program image, or one thread of an image. It lives as long as the thread table, unless that is pruned.
 */
struct tl_member {
    struct tl_member *earlier; /* with the same number */
    struct tl_member *process; /* of a thread */
    uint64_t start;
    uint64_t found_gone;                    /* when it was first known to have ended; or 0 */
    uint64_t followed_from, followed_until; /* of a thread, as in its record */
    uint32_t id;                            /* 0 until its record is needed */
    uint32_t number;                        /* its pid or tid */
    uint32_t parent_pid;                    /* of a process */
    uint8_t name_source;                    /* a tl_name_source */
    bool is_claimed;                        /* by a writer of spans */
    bool is_held;                           /* by that one, which points to it */
    struct tl_map threads;                  /* of a process: the latest with each tid */
    char *name;
};

/* A name gives way to one from the same source or a later one. */
enum tl_name_source { TL_NAME_SEEN, TL_NAME_FROM_KERNEL, TL_NAME_CHOSEN };

/* All zeros is an empty one. */
struct tl_thread_table {
    struct tl_map processes; /* the latest with each pid */
    /* Enters every fork and exec up to `time`. NULL if nothing follows them. */
    void (*catch_up)(void *context, uint64_t time);
    void *context;
};

/* The last id of each kind that was written. All that write to one capture share these. */
struct tl_capture_ids {
    struct tl_writer *writer;
    uint32_t sites, modules, counters, processes, threads;
    uint32_t stack_frames, stacks;
    struct tl_heap_inbox *heap_inbox; /* NULL unless the heap is recorded */
    bool records_io;                  /* the system calls, under whatever IO a runtime reports */
    uint64_t save_wanted;             /* the tick after the program's latest call for a save, or 0 */
    struct tl_thread_table thread_table;
    /* Whoever names stacks hears of JIT names here. May be NULL. */
    void (*take_jit_name)(void *context, uint32_t pid, const struct tl_event *event);
    void *jit_context;
    /* Gives the sentence for an enum tl_escape that the recorder has numbered, or NULL. May be NULL. */
    const char *(*describe_escape)(void *context, uint32_t cause);
    void *escape_context;
};

void tl_thread_table_release(struct tl_thread_table *thread_table);
/* Call it before looking for what may have begun just now. */
void tl_thread_table_catch_up(const struct tl_thread_table *thread_table, uint64_t time);

/* The one that had the number at `time`, or else the first to have it. NULL if none had. */
struct tl_member *tl_thread_table_process(const struct tl_thread_table *thread_table, uint32_t pid,
                                          uint64_t time);
struct tl_member *tl_thread_table_thread(const struct tl_member *process, uint32_t tid, uint64_t time);

/* From `time` on the number means this one. */
struct tl_member *tl_thread_table_add_process(struct tl_thread_table *thread_table, uint32_t pid,
                                              uint32_t parent_pid, uint64_t time, const char *name);
struct tl_member *tl_thread_table_add_thread(struct tl_member *process, uint32_t tid, uint64_t time,
                                             const char *name);

struct tl_pruning {
    uint64_t now, horizon;
    void (*forget)(void *context, const struct tl_member *member); /* a process after its threads */
    void *context;
};

/* Notes which have ended, and frees those that were known to have before the horizon. */
void tl_thread_table_prune(struct tl_thread_table *thread_table, const struct tl_pruning *pruning);

void tl_thread_table_rename(struct tl_capture_ids *ids, struct tl_member *member, const char *name,
                            enum tl_name_source source);
/* The source of switches has followed the thread since `time`, or has lost sight of it then. */
void tl_thread_table_follow(struct tl_capture_ids *ids, struct tl_member *thread, uint64_t time,
                            bool goes_on);
/* Writes the record if it is new, and for a thread that of its process too. */
uint32_t tl_thread_table_id(struct tl_capture_ids *ids, struct tl_member *member);

#endif
