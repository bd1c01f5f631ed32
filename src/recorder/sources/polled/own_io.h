/* A process's IO without that of the children that it has waited for, which the kernel adds to it. */
#ifndef TL_RECORDER_SOURCES_POLLED_OWN_IO_H
#define TL_RECORDER_SOURCES_POLLED_OWN_IO_H

#include "recorder/system/proc.h"

/* Read, written, read from disks and written for them. */
enum { TL_IO_TOTALS = 4 };

/* All zeros is a new one. */
struct tl_io_reader {
    int64_t own[TL_IO_TOTALS];
    bool may_lack_some; /* a thread and a child ended between the same two readings */

    struct tl_proc_file file;
    /* It is opened early, because only root may open it once the process has ended. */
    struct tl_proc_file main_thread_file;
    int64_t of_children[TL_IO_TOTALS], of_ended_threads[TL_IO_TOTALS];
    int64_t childrens_faults; /* grows whenever it waits for one */
};

/* Updates `own`, and reads the process's stat file, which must come after. False if its IO cannot be read. */
bool tl_read_own_io(struct tl_io_reader *reader, uint32_t pid, struct tl_proc_file *stat_file,
                    struct tl_proc_stat *stat);

#endif
