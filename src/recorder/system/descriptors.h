/* The descriptors that we were started with are the program's, and not ours. */
#ifndef TL_RECORDER_SYSTEM_DESCRIPTORS_H
#define TL_RECORDER_SYSTEM_DESCRIPTORS_H

#include <stddef.h>
#include <sys/resource.h>

/* Keeps our own files off the standard streams that are closed. They stay closed for the program. */
void tl_descriptors_reserve_standard(void);
/* Lets go of all but standard error, so that a pipe ends when the program closes it. Call it after the fork
 * and before any thread starts. */
void tl_descriptors_drop_inherited(void);

/* How many of the program's files each of the recorder's readers may hold open for good. */
size_t tl_descriptors_for_files(void);
/* Raises our limit as far as it goes, if so many would take a good part of it. Returns what it was. */
struct rlimit tl_descriptors_make_room(size_t count);

#endif
