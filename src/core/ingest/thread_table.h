/* A capture's processes and threads, so that every source knows each by the same id. Sources lag behind each
 * other and pids are reused, so an entry is found by its pid or tid and a time in its life. Times are ticks
 * since the capture's start. One thread at a time. */
#ifndef TL_CORE_INGEST_THREAD_TABLE_H
#define TL_CORE_INGEST_THREAD_TABLE_H

#include "core/base/map.h"
#include "core/format/tick/writer.h"

/* One program image, or one thread of an image. It lives until the table is pruned or released. */
struct tl_thread_table_entry {
    struct tl_thread_table_entry *earlier; /* the previous entry with this number */
    struct tl_thread_table_entry *process; /* NULL unless this is a thread */
    uint64_t start;
    uint64_t known_ended_at;                /* when pruning first found that it had ended; or 0 */
    uint64_t followed_from, followed_until; /* as in a thread's record */
    uint32_t id;                            /* in the capture; 0 until its record is needed */
    uint32_t number;                        /* its pid or tid */
    uint32_t parent_pid;                    /* of a process */
    uint8_t name_source;                    /* a tl_name_source */
    bool has_spans;                         /* so another ring with this number needs a new entry */
    bool is_in_use;                         /* the ingester points to it, so pruning must keep it */
    struct tl_map threads;                  /* of a process: the latest entry with each tid */
    char *name;
};

/* A name is replaced only by one from the same source or a later one in this list. */
enum tl_name_source { TL_NAME_SEEN, TL_NAME_FROM_KERNEL, TL_NAME_CHOSEN };

/* Set `writer`, and zero the rest. */
struct tl_thread_table {
    struct tl_writer *writer;
    uint32_t last_process_id, last_thread_id;
    struct tl_map processes; /* the latest entry with each pid */
    /* Enters every fork and exec up to `time`. NULL if no source reports them. */
    void (*catch_up)(void *context, uint64_t time);
    void *context;
};

void tl_thread_table_release(struct tl_thread_table *thread_table);
/* Call it before looking for a process or thread that may have begun just now. */
void tl_thread_table_catch_up(const struct tl_thread_table *thread_table, uint64_t time);

/* The entry that had the number at `time`, or else the first to have it. NULL if none had. */
struct tl_thread_table_entry *tl_thread_table_process(const struct tl_thread_table *thread_table,
                                                      uint32_t pid, uint64_t time);
struct tl_thread_table_entry *tl_thread_table_thread(const struct tl_thread_table_entry *process,
                                                     uint32_t tid, uint64_t time);

/* From `time` on, the number means the new entry. */
struct tl_thread_table_entry *tl_thread_table_add_process(struct tl_thread_table *thread_table, uint32_t pid,
                                                          uint32_t parent_pid, uint64_t time,
                                                          const char *name);
struct tl_thread_table_entry *tl_thread_table_add_thread(struct tl_thread_table_entry *process, uint32_t tid,
                                                         uint64_t time, const char *name);

struct tl_pruning {
    uint64_t now, horizon;
    /* Is told of each entry that is freed, and of a process after its threads. */
    void (*forget)(void *context, const struct tl_thread_table_entry *entry);
    void *context;
};

/* Notes which entries have ended, and frees those that were known to have ended before the horizon. */
void tl_thread_table_prune(struct tl_thread_table *thread_table, const struct tl_pruning *pruning);

void tl_thread_table_rename(struct tl_thread_table *thread_table, struct tl_thread_table_entry *entry,
                            const char *name, enum tl_name_source source);
/* The thread's context switches are recorded from `time` on, or if not `goes_on`, only until then. */
void tl_thread_table_follow(struct tl_thread_table *thread_table, struct tl_thread_table_entry *thread,
                            uint64_t time, bool goes_on);
/* Returns the entry's id in the capture. Writes its record if it is new, and for a thread that of its process
 * too. */
uint32_t tl_thread_table_id(struct tl_thread_table *thread_table, struct tl_thread_table_entry *entry);

#endif
