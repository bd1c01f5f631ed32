#include "recorder/system/maps.h"

#include "core/base/text.h"
#include "recorder/system/proc.h"

#include <fcntl.h>
#include <inttypes.h>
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

char *tl_choose_path(char **paths, size_t count, uint64_t device, uint64_t inode, struct stat *status) {
    char *found = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!found && !stat(paths[i], status) && S_ISREG(status->st_mode) && status->st_ino == inode &&
            (!device || status->st_dev == device))
            found = paths[i];
        else
            tl_free(paths[i]);
    }
    return found;
}

/* Devices are not compared, since overlayfs and btrfs give stat other ones than a mapping has. */
char *tl_mapping_locate(uint32_t pid, const struct tl_mapping *mapping, struct stat *status) {
    char *paths[] = {
        tl_format("/proc/%u/root%s", pid, mapping->path),
        tl_strdup(mapping->path),
        tl_format("/proc/%u/exe", pid),
        tl_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->address,
                  mapping->address + mapping->size),
    };
    return tl_choose_path(paths, TL_COUNT(paths), 0, mapping->inode, status);
}
