#include "output/formats/formats.h"

#include "core/base/text.h"
#include "core/prof_export/export.h"
#include "output/export/chrome.h"
#include "output/export/csv.h"
#include "output/export/cut.h"
#include "output/export/flame_graph.h"
#include "output/export/folded.h"
#include "output/export/perfetto.h"
#include "output/export/pprof.h"
#include "output/export/sysprof.h"
#include "output/view/saved_page.h"
#include "reader/analysis/common/warnings.h"

#include <errno.h>

static int write_tick(const struct tl_export_job *job, int fd, struct tl_error *error) {
    return tl_export_cut(job->capture, job->selection, fd, error);
}

static int write_perfetto(const struct tl_export_job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_perfetto(job->capture, job->selection, fd);
}

static int write_chrome(const struct tl_export_job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_chrome(job->capture, job->selection, fd);
}

static int write_easy(const struct tl_export_job *job, int fd, struct tl_error *error) {
    struct tl_easy_options options = {
        .selection = job->selection, .tell = job->tell, .context = job->context};
    int64_t records = tl_export_easy(job->capture, fd, &options, error);
    if (!records)
        return TL_FAIL(error, ENODATA, "there is nothing to export, and easy_profiler refuses an empty file");
    return records < 0 ? (int)records : 0;
}

static int write_sysprof(const struct tl_export_job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_export_sysprof(job->capture, job->selection, fd, job->tell, job->context);
}

static int write_svg(const struct tl_export_job *job, int fd, struct tl_error *error) {
    return tl_write_flame_graph(job->capture, job->selection, (enum tl_flame_weight)job->weight, fd, error);
}

static int write_profile(const struct tl_export_job *job, bool is_folded, int fd, struct tl_error *error) {
    struct tl_profile profile;
    int status = tl_profile_of(job->capture, job->selection, job->weight, &profile, error);
    if (status) return status;
    TL_EACH (text, &profile.warnings.texts) job->tell(job->context, *text);
    struct tl_warnings comments = {0};
    tl_warn_about_capture(&comments, job->capture);
    tl_warn_about_flight(&comments, job->capture);
    struct tl_pprof_options options = {.comments = &comments};
    status = is_folded ? tl_export_folded(&profile, fd)
                       : tl_export_pprof(&profile, &options, &(struct tl_pprof_progress){0}, fd);
    tl_warnings_release(&comments);
    tl_profile_release(&profile);
    return status;
}

static int write_pprof(const struct tl_export_job *job, int fd, struct tl_error *error) {
    return write_profile(job, false, fd, error);
}

static int write_folded(const struct tl_export_job *job, int fd, struct tl_error *error) {
    return write_profile(job, true, fd, error);
}

static int write_html(const struct tl_export_job *job, int fd, struct tl_error *error) {
    (void)error;
    return tl_write_html(job->capture, job->selection, tl_basename(job->source), fd);
}

static int write_csv(const struct tl_export_job *job, int fd, struct tl_error *error) {
    (void)error;
    int64_t rows = tl_export_csv(job->capture, job->selection, job->table, fd);
    if (!rows)
        job->tell(job->context,
                  "that table has no rows; --table chooses spans, samples, counters or allocations");
    return rows < 0 ? (int)rows : 0;
}

const struct tl_export_format tl_export_formats[] = {
    {"tick", .write = write_tick},
    {"perfetto", .write = write_perfetto},
    {"chrome", .write = write_chrome},
    {"easy", .write = write_easy},
    {"sysprof", .write = write_sysprof},
    {"pprof", write_pprof, .takes_weight = true, .takes_wall_weight = true},
    {"folded", write_folded, .takes_weight = true, .takes_wall_weight = true},
    {"svg", write_svg, .takes_weight = true},
    {"html", .write = write_html},
    {"csv", write_csv, .takes_table = true},
    {0},
};
