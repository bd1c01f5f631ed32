/* Recognises a file's code that the program has copied to anonymous memory at the same address, as servers do
 * to run it from huge pages. It runs on the unwinding thread. */
#ifndef TL_RECORDER_STACKS_REMAPPED_H
#define TL_RECORDER_STACKS_REMAPPED_H

#include "recorder/stacks/address_space.h"

/* For anonymous memory that has just been mapped from `start` to `end`: finds the first part that still holds
 * the code of the file that the space has there. */
bool tl_find_remapped_text(const struct tl_address_space *space, uint32_t pid, uint64_t start, uint64_t end,
                           struct tl_code_range *text);

/* For a process whose mappings were missed: visits each mapping of a file's code that such a copy has
 * replaced. */
void tl_each_replaced_mapping(struct tl_mapped_files *files, uint32_t pid, uint64_t ns,
                              void (*visit)(void *context, const struct tl_mapping *mapping), void *context);

/* Whether it is memory that the kernel gives a file name, and not a program's file. */
bool tl_is_nameless_memory(const struct tl_mapped_file *file);

#endif
