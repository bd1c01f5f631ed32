#include "recorder/system/maps.h"

#include "recorder/system/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

struct tl_maps tl_maps_open(uint32_t pid) {
    int fd = tl_proc_open(tl_proc_live_thread(pid), "maps", O_RDONLY);
    return (struct tl_maps){.file = fd < 0 ? NULL : fdopen(fd, "r")};
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
static bool parse_line(struct tl_maps *maps, struct tl_mapping *mapping) {
    char *line = maps->line;
    line[strcspn(line, "\n")] = '\0';
    mapping->address = strtoull(line, &line, 16);
    if (*line != '-') return false;
    mapping->size = strtoull(line + 1, &line, 16) - mapping->address;
    if (strlen(line) < sizeof " r-xp") return false;
    maps->is_code = line[3] == 'x';
    maps->is_shared = line[4] == 's';
    maps->is_frozen = line[2] != 'w' && line[4] == 'p';
    mapping->file_offset = strtoull(line + sizeof " r-xp", &line, 16);
    unsigned long major = strtoul(line, &line, 16);
    if (*line != ':') return false;
    unsigned long minor = strtoul(line + 1, &line, 16);
    mapping->device = makedev((unsigned)major, (unsigned)minor);
    mapping->inode = strtoull(line, &line, 10);
    mapping->path = line + strspn(line, " ");
    return true;
}

bool tl_maps_next(struct tl_maps *maps, struct tl_mapping *mapping) {
    if (!maps->file) return false;
    while (fgets(maps->line, sizeof maps->line, maps->file)) {
        /* A path can be of any length, and its rest must not be taken for a line. */
        if (!strchr(maps->line, '\n') && fscanf(maps->file, "%*[^\n]") == EOF) break;
        if (parse_line(maps, mapping)) return true;
    }
    fclose(maps->file);
    maps->file = NULL;
    return false;
}
