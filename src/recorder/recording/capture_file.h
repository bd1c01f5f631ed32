/* The file that a recording goes to. It is private, one recorder at a time writes it, and the capture that it
 * replaces stays as NAME.old. Each of these returns 0, or a negative errno with a sentence for the user. */
#ifndef TL_RECORDER_RECORDING_CAPTURE_FILE_H
#define TL_RECORDER_RECORDING_CAPTURE_FILE_H

#include "core/base/error.h"
#include "core/base/replace.h"

int tl_capture_file_open(struct tl_output *output, const char *path, struct tl_error *error);
/* Puts the file in its place, once the recording is sure to go ahead. */
int tl_capture_file_publish(struct tl_output *output, const char *path, struct tl_error *error);
/* `result` is 0, or the negative errno with which writing has failed. */
int tl_capture_file_close(struct tl_output *output, const char *path, int result, struct tl_error *error);
/* Describes a failure to write, given as a negative errno, and returns it. 0 is no failure. */
int tl_capture_file_failure(const char *path, int code, struct tl_error *error);

#endif
