/* A .dwo file, or a .dwp package of many. */
#ifndef TL_CODE_SYMBOLS_DWO_FILE_H
#define TL_CODE_SYMBOLS_DWO_FILE_H

#include "code/symbols/elf_file.h"
#include "code/symbols/sections.h"

enum { TL_DWO_SECTIONS = 9 };

struct tl_dwo_file {
    bool is_read;
    struct tl_buffer sections[TL_DWO_SECTIONS];
};

/* As its skeleton describes it. */
struct tl_dwo_unit {
    uint64_t id;
    uint16_t version;
    uint8_t offset_size;
};

/* Reads all that is needed of it into `file`, which comes zeroed. False if it is missing or damaged. */
bool tl_dwo_file_read(struct tl_dwo_file *file, const char *path);
void tl_dwo_file_release(struct tl_dwo_file *file);
/* The bytes of a plain .dwo file with that unit; none if this is a package that lacks it. */
struct tl_buffer tl_dwo_file_extract(const struct tl_dwo_file *file, const struct tl_dwo_unit *unit,
                                     uint16_t machine);

#endif
