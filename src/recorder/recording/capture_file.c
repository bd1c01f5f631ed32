#include "recorder/recording/capture_file.h"

#include "core/format/tick/writer.h"

#include <errno.h>
#include <string.h>

int tl_capture_file_failure(const char *path, int code, struct tl_error *error) {
    return code ? TL_FAIL(error, -code, "cannot write %s: %s", path, tl_writer_explain(code)) : 0;
}

int tl_capture_file_open(struct tl_output *output, const char *path, struct tl_error *error) {
    int result = tl_output_open(output, path, TL_CAPTURE_MODE);
    if (result || !tl_output_claim(output)) return tl_capture_file_failure(path, result, error);
    tl_output_close(output);
    return TL_FAIL(error, EBUSY, "another tickline is recording to %s; choose another file with -o", path);
}

int tl_capture_file_publish(struct tl_output *output, const char *path, struct tl_error *error) {
    int result = tl_output_keep_earlier(output);
    if (result)
        return TL_FAIL(error, -result, "cannot keep the earlier capture as %s.old: %s", path,
                       strerror(-result));
    return tl_capture_file_failure(path, tl_output_publish(output), error);
}

int tl_capture_file_close(struct tl_output *output, const char *path, int result, struct tl_error *error) {
    bool is_gone = !result && tl_output_is_gone(output);
    int closed = tl_output_close(output);
    if (is_gone) return TL_FAIL(error, ENOENT, "%s was removed or replaced during the recording", path);
    return tl_capture_file_failure(path, result ? result : closed, error);
}
