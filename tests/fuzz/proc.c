/* The kernel's text files, in which programs choose the names. An input is read as each of them. */
#include "recorder/system/proc.h"
#include "code/symbols/kernel.h"
#include "core/base/text.h"
#include "recorder/system/cgroup.h"
#include "recorder/system/maps.h"
#include "target.h"

#include <unistd.h>

static void write_seeds(void) {
    static const char *const texts[] = {
        "1000-3000 r-xp 00001000 fe:01 77   /a b (deleted)\n7000-8000 rw-p 00000000 00:00 0\n",
        "7 (a) b) S 1 7 7 0 -1 4194304 10 0 0 0 3 4 0 0 20 0 1 0 99 4096 12 18446744073709551615\n",
        "Name:\tVmRSS:\nVmRSS:\t 12 kB\n",
        "1000 T start\n1040 t work.isra.0\t[module]\n1080 D data\n",
        "0.52 0.58 0.59 3/162 10888\n",
        "4:cpu,cpuacct:/a/b\n0::/a:b\n",
        "33 32 0:30 /a /c\\040d rw - cgroup none rw,cpu\n42 32 0:39 / /e rw shared:1 - cgroup2 none rw\n",
        "nr_throttled 3\nthrottled_usec 250000\n",
    };
    write_text_seeds(texts, TL_COUNT(texts));
}

static void read_maps(int fd, size_t lines) {
    REQUIRE(!lseek(fd, 0, SEEK_SET));
    struct tl_maps maps = {.file = fdopen(fd, "r")};
    /* What lies past a line's end must not be taken for part of it. */
    memset(maps.line, '\n', sizeof maps.line - 1);
    for (struct tl_mapping mapping; tl_maps_next(&maps, &mapping); lines--)
        REQUIRE(lines && mapping.path <= maps.line + strlen(maps.line));
}

static void read_kernel_symbols(int fd, size_t size) {
    char *path = tl_format("/proc/self/fd/%d", fd);
    struct tl_kernel_symbols *symbols = tl_kernel_symbols_read(path);
    for (uint64_t address = 0xfc0; address < 0x1100; address += 0x20) {
        const char *name = tl_kernel_symbol_at(symbols, address);
        REQUIRE(!name || strlen(name) < size);
    }
    tl_kernel_symbols_free(symbols);
    tl_free(path);
}

static void read_cgroups(int fd, const char *text) {
    bool is_v1 = false;
    char *path = tl_cgroup_path(text, &is_v1);
    REQUIRE(!path || (*path == '/' && !strchr(path, '\n')));
    FILE *mounts = fdopen(dup(fd), "r");
    for (int version = 1; version <= 2; version++) {
        rewind(mounts);
        tl_free(tl_cgroup_folder(mounts, path ? path : "/a/b", version == 1));
    }
    fclose(mounts);
    tl_free(path);
    tl_cgroup_throttling(text);
}

static void run(const uint8_t *bytes, size_t size) {
    char *text = tl_strndup((const char *)bytes, size);
    tl_proc_parse_stat(text, &(struct tl_proc_stat){0});
    tl_proc_labelled(text, "VmRSS:");
    tl_proc_parse_load(text);
    int fd = memory_file(bytes, size);
    read_cgroups(fd, text);
    REQUIRE(strlen(tl_proc_cut_name(text)) <= size);
    tl_free(text);
    read_kernel_symbols(fd, size);
    size_t lines = 1;
    for (size_t i = 0; i < size; i++) lines += bytes[i] == '\n';
    read_maps(fd, lines);
}

const struct target proc_target = {"proc", write_seeds, .run = run};
