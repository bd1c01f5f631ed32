#include "recorder/sources/polled/own_io.h"

static void add_totals(const char *text, int64_t totals[TL_IO_TOTALS]) {
    static const char *const labels[TL_IO_TOTALS] = {"rchar:", "wchar:", "read_bytes:", "write_bytes:"};
    for (size_t i = 0; i < TL_IO_TOTALS; i++) totals[i] += tl_proc_labelled(text, labels[i]);
}

static bool read_process(struct tl_io_reader *reader, uint32_t pid, int64_t totals[TL_IO_TOTALS]) {
    char text[512];
    if (!tl_proc_read(&reader->file, text, sizeof text, "/proc/%u/io", pid)) return false;
    add_totals(text, totals);
    return true;
}

static void read_thread(struct tl_io_reader *reader, uint32_t pid, uint32_t tid,
                        int64_t totals[TL_IO_TOTALS]) {
    char text[512];
    struct tl_proc_file *file = tid == pid ? &reader->main_thread_file : NULL;
    if (tl_proc_read(file, text, sizeof text, "/proc/%u/task/%u/io", pid, tid)) add_totals(text, totals);
}

/* No thread's figures include a child's. What the living threads lack of the last reading is that of threads
 * that have ended. */
static bool take_out_children(struct tl_io_reader *reader, uint32_t pid) {
    int64_t living[TL_IO_TOTALS] = {0}, all[TL_IO_TOTALS] = {0};
    tl_task_ids tids = {0};
    tl_proc_threads(pid, &tids);
    TL_EACH (tid, &tids) read_thread(reader, pid, *tid, living);
    TL_RELEASE(&tids);
    if (!read_process(reader, pid, all)) return false;
    for (size_t i = 0; i < TL_IO_TOTALS; i++) {
        reader->may_lack_some |= reader->own[i] > living[i] + reader->of_ended_threads[i];
        reader->own[i] = TL_MAX(reader->own[i], living[i] + reader->of_ended_threads[i]);
        reader->of_ended_threads[i] = reader->own[i] - living[i];
        reader->of_children[i] = all[i] - reader->own[i];
    }
    return true;
}

bool tl_read_own_io(struct tl_io_reader *reader, uint32_t pid, struct tl_proc_file *stat_file,
                    struct tl_proc_stat *stat) {
    int64_t all[TL_IO_TOTALS] = {0};
    bool is_first = !reader->file.kept, is_readable = read_process(reader, pid, all);
    if (is_first && reader->file.kept) read_thread(reader, pid, pid, (int64_t[TL_IO_TOTALS]){0});
    if (!tl_proc_read_stat(stat_file, pid, stat) || !is_readable) return false;
    if (stat->fields[TL_STAT_CHILDRENS_FAULTS] != reader->childrens_faults) {
        if (!take_out_children(reader, pid)) return false;
        reader->childrens_faults = stat->fields[TL_STAT_CHILDRENS_FAULTS];
        return true;
    }
    for (size_t i = 0; i < TL_IO_TOTALS; i++)
        reader->own[i] = TL_MAX(reader->own[i], all[i] - reader->of_children[i]);
    return true;
}
