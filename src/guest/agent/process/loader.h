/* What the dynamic loader has loaded, read from the lists that it keeps for debuggers. */
#ifndef TL_GUEST_AGENT_PROCESS_LOADER_H
#define TL_GUEST_AGENT_PROCESS_LOADER_H

#include "core/protocol/injection.h"

#include <link.h>
#include <stdbool.h>

extern const Elf64_Ehdr tl_agent_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

/* False unless the loader is glibc's. */
bool tl_loader_is_known(void);
/* Tells an injected agent where the loader's list is. A static program has none. */
void tl_loader_adopt(const struct tl_agent_control *control);
/* Whether tl_loader_adopt has been called, as a recorder has attached to the running program. */
bool tl_agent_is_injected(void);
/* RT_ADD in the middle of a dlopen, RT_DELETE in that of a dlclose, else RT_CONSISTENT. */
int tl_loader_state(void);
/* Visits every module that has a file, in all namespaces, except the agent. */
void tl_loader_each(void (*visit)(const struct link_map *map, void *context), void *context);
/* Where the agent's own file is. */
const char *tl_loader_agent_path(void);
/* Moves the agent to the end of the list, before the program starts. AddressSanitizer, for one, refuses to
 * run unless its library comes first. */
void tl_loader_step_back(void);
/* A name by which this process can open the module. */
const char *tl_loader_file(const struct link_map *map);
/* Writes that file's absolute path, with its NUL, and returns its size; 0 if it does not fit. */
size_t tl_loader_path(const char *file, char *path, size_t capacity);

#endif
