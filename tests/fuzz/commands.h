/* Runs the commands that read a capture, within this process, and checks what they write. */
#ifndef FUZZ_COMMANDS_H
#define FUZZ_COMMANDS_H

#include "core/capture/capture.h"

/* Gives the file to the command that `choice` stands for, or if thorough to each. A file named "exported" may
 * be left. */
void run_commands(int fd, uint64_t choice);
/* Returns the exit status. An @ among the words stands for the file. */
int run_command(const char *line, int fd);
/* Also requires that JSON is well formed. */
void run_and_check(const char *line, int fd);
void read_through_library(int fd);

/* Reads all of a capture that tickline wrote itself, and requires that every chunk is sound. */
void require_sound_chunks(const struct tl_capture *capture);
void require_json(const void *bytes, size_t size);

#endif
