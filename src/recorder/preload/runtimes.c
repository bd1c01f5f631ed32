#include "recorder/preload/runtimes.h"

#include "core/base/buffer.h"
#include "core/base/compiler.h"
#include "core/base/text.h"
#include "recorder/preload/guest_libraries.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that a runtime leaves behind, as a pattern around the pid of the process that writes it. A relative
 * one is in that process's working directory. */
struct leftovers {
    const char *before, *after;
};

/* The words go before the user's own, so that the user's win. With no separator they replace the user's. An @
 * stands for the adapters' folder. */
struct setting {
    const char *variable, *words, *separator;
    bool needs_patterns;  /* it is made only if there is a -f */
    const char *saved_as; /* the variable that gets the value which is replaced */
};

/* Lua prefers LUA_INIT_5_4 to LUA_INIT, so this goes on to whichever the user has set. */
#define LUA_START                                                                                            \
    "local attach = package.loadlib('@/libtickline-lua.so', 'tickline_lua_open') "                           \
    "local text, own = os.getenv('TICKLINE_LUA_INIT') or os.getenv('LUA_INIT') "                             \
    "if text and text:sub(1, 1) == '@' then own = assert(loadfile(text:sub(2))) "                            \
    "elseif text and not text:find('tickline_lua_open') then own = assert(load(text, '=LUA_INIT')) end "     \
    "if attach then attach() end if own then return own() end"

static const struct runtime {
    const char *name;
    struct setting settings[3];
    /* A runtime with these two has an adapter, libtickline-NAME.so, which is preloaded. For the others,
     * --runtime only gets names for samples. */
    const char *title, *why_unloaded;
    const char *sign; /* if the user's value of the first variable holds this, the files are wanted */
    struct leftovers leftovers[2];
} table[] = {
    /* Samples need frame pointers. Code that was compiled ahead of time reports no calls. */
    {"mono",
     {{"MONO_ENV_OPTIONS", "--profile=tickline", .separator = " "},
      {"MONO_DEBUG", "disable_omit_fp", .separator = ","},
      {"MONO_ENV_OPTIONS", "-O=-aot", " ", .needs_patterns = true}},
     .title = "Mono",
     .why_unloaded =
         "a program that embeds it must call mono_profiler_load(\"tickline\"), and others must keep "
         "MONO_ENV_OPTIONS"},
    {"lua",
     {{"LUA_INIT_5_4", LUA_START, .saved_as = "TICKLINE_LUA_INIT"}},
     .title = "Lua",
     .why_unloaded =
         "the interpreter must keep LUA_INIT_5_4 and run without -E, and a program that embeds Lua "
         "must be linked to its shared library"},
    {"python",
     {{"PYTHONPATH", "@/python", .separator = ":"}},
     .title = "Python",
     .why_unloaded = "it must keep PYTHONPATH, and run without -E, -I and -S"},
    {"boehm", .title = "Boehm GC",
     .why_unloaded = "the program must be linked to it, not load it with dlopen"},
    {"il2cpp", .title = "IL2CPP", .why_unloaded = "the player must call il2cpp_init in a shared library"},
    {"node",
     {{"NODE_OPTIONS", "--perf-basic-prof --interpreted-frames-native-stack", .separator = " "}},
     .sign = "--perf-basic-prof",
     .leftovers = {{"/tmp/perf-", ".map"}, {"isolate-0x*-", "-v8.log"}}},
    /* The map is written at the end, so no address may be used twice. Before Java 17 there is none. */
    {"jvm",
     {{"JAVA_TOOL_OPTIONS",
       "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
       "-XX:+DumpPerfMapAtExit -XX:-MethodFlushing",
       .separator = " "}},
     .sign = "+DumpPerfMapAtExit",
     .leftovers = {{"/tmp/perf-", ".map"}}},
};

_Static_assert(TL_COUNT(table) <= TL_MAX_ADAPTERS, "each row has its place in the runtime table");

static bool is_chosen(const struct tl_runtimes *runtimes, size_t row) {
    return runtimes->chosen >> row & 1;
}

const char *tl_runtime_name(size_t index) {
    return index < TL_COUNT(table) ? table[index].name : NULL;
}

static int refuse(const char *name, struct tl_error *error) {
    struct tl_buffer names = {0};
    for (size_t i = 0; i < TL_COUNT(table); i++) {
        if (i) tl_put(&names, ", ", 2);
        tl_put_chars(&names, table[i].name);
    }
    tl_describe(error, "unknown runtime '%s'; choose from %.*s", name, (int)names.size, (char *)names.bytes);
    tl_buffer_release(&names);
    return -EINVAL;
}

int tl_runtimes_choose(struct tl_runtimes *runtimes, const char *name, struct tl_error *error) {
    size_t row = 0;
    while (row < TL_COUNT(table) && strcmp(table[row].name, name) != 0) row++;
    if (row == TL_COUNT(table)) return refuse(name, error);
    runtimes->chosen |= 1U << row;
    runtimes->start = time(NULL);
    return 0;
}

const char *tl_runtimes_needing_samples(const struct tl_runtimes *runtimes) {
    for (size_t row = 0; row < TL_COUNT(table); row++)
        if (is_chosen(runtimes, row) && !table[row].title) return table[row].name;
    return NULL;
}

static void apply(struct tl_runtimes *runtimes, struct setting setting, const char *folder) {
    size_t length = strlen(setting.variable), index = 0;
    for (; index < runtimes->entries.count; index++) {
        const char *entry = runtimes->entries.items[index];
        if (tl_starts_with(entry, setting.variable) && entry[length] == '=') break;
    }
    if (index == runtimes->entries.count) TL_PUSH(&runtimes->entries, NULL);
    char *old = runtimes->entries.items[index];
    const char *own = old ? old + length + 1 : getenv(setting.variable);
    if (setting.saved_as && own) TL_PUSH(&runtimes->entries, tl_format("%s=%s", setting.saved_as, own));
    bool keeps = setting.separator && own && *own;
    int before = (int)strcspn(setting.words, "@");
    const char *mark = setting.words + before;
    runtimes->entries.items[index] =
        tl_format("%s=%.*s%s%s%s%s", setting.variable, before, setting.words, *mark ? folder : "",
                  *mark ? mark + 1 : "", keeps ? setting.separator : "", keeps ? own : "");
    tl_free(old);
}

static int find(struct tl_runtimes *runtimes, const char *file, char **path, struct tl_error *error) {
    int fd = -1;
    int result = tl_guest_library_find(file, "adapter", path, &fd, error);
    if (fd >= 0) TL_PUSH(&runtimes->fds, fd);
    return result;
}

static int prepare_row(struct tl_runtimes *runtimes, const struct runtime *runtime, bool has_patterns,
                       struct tl_error *error) {
    char *file = tl_format("libtickline-%s.so", runtime->name), *adapter = NULL, *folder = NULL;
    int result = runtime->title ? find(runtimes, file, &adapter, error) : 0;
    if (adapter) result = find(runtimes, "", &folder, error);
    for (size_t i = 0; !result && i < TL_COUNT(runtime->settings) && runtime->settings[i].variable; i++)
        if (has_patterns || !runtime->settings[i].needs_patterns)
            apply(runtimes, runtime->settings[i], folder);
    if (folder) apply(runtimes, (struct setting){"LD_PRELOAD", "@", .separator = ":"}, adapter);
    /* AddressSanitizer otherwise refuses to run after any preloaded library, lest that replace malloc. */
    if (folder)
        apply(runtimes, (struct setting){"ASAN_OPTIONS", "verify_asan_link_order=0", .separator = ":"}, "");
    tl_free(file);
    tl_free(adapter);
    tl_free(folder);
    return result;
}

int tl_runtimes_prepare(struct tl_runtimes *runtimes, struct tl_runtime_table *runtime_table,
                        struct tl_error *error) {
    int result = runtimes->filter ? tl_filter_post(runtimes->filter, runtime_table, error) : 0;
    for (size_t row = 0; !result && row < TL_COUNT(table); row++) {
        if (!is_chosen(runtimes, row)) continue;
        snprintf(runtime_table->adapters[row].name, sizeof runtime_table->adapters[row].name, "%s",
                 table[row].name);
        result = prepare_row(runtimes, &table[row], runtime_table->has_patterns, error);
    }
    return result;
}

/* NULL if all went well. */
static char *explain(const struct runtime *runtime, const struct tl_adapter_status *status) {
    uint32_t flags = status->flags;
    if (flags & TL_ADAPTER_REFUSED)
        return tl_format("--runtime %s: this version of %s is not supported: %.*s", runtime->name,
                         runtime->title, (int)sizeof status->reason, status->reason);
    if (flags & TL_ADAPTER_WARNED)
        return tl_format("--runtime %s: %.*s", runtime->name, (int)sizeof status->warning, status->warning);
    if (flags & TL_ADAPTER_ATTACHED) return NULL;
    if (flags & TL_ADAPTER_SAW_RUNTIME)
        return tl_format("--runtime %s: %s ran but never loaded the adapter; %s", runtime->name,
                         runtime->title, runtime->why_unloaded);
    if (flags & TL_ADAPTER_LOADED)
        return tl_format(
            "--runtime %s: %s was absent: no process that had the adapter exported its functions",
            runtime->name, runtime->title);
    return tl_format(
        "--runtime %s: the program never loaded the adapter, as happens to one that is static or setuid",
        runtime->name);
}

void tl_runtimes_review(const struct tl_runtimes *runtimes, const struct tl_runtime_table *runtime_table,
                        void (*warn)(void *context, const char *text), void *context) {
    if (runtimes->filter) tl_filter_note_methods(runtimes->filter, runtime_table);
    for (size_t row = 0; row < TL_COUNT(table); row++) {
        char *text = is_chosen(runtimes, row) && table[row].title
                         ? explain(&table[row], &runtime_table->adapters[row])
                         : NULL;
        if (text) warn(context, text);
        tl_free(text);
    }
}

bool tl_runtimes_replace(const struct tl_runtimes *runtimes, const char *entry) {
    TL_EACH (ours, &runtimes->entries)
        if (!strncmp(entry, *ours, strcspn(*ours, "=") + 1)) return true;
    return false;
}

static bool has_our_entry(const struct tl_runtimes *runtimes, uint32_t pid) {
    char *path = tl_format("/proc/%u/environ", pid), *entry = NULL;
    FILE *file = fopen(path, "re");
    tl_free(path);
    bool found = false;
    for (size_t size = 0; file && !found && getdelim(&entry, &size, '\0', file) > 0;)
        found = !strcmp(entry, runtimes->entries.items[0]);
    free(entry);
    if (file) fclose(file);
    return found;
}

/* As a pattern that ends in a slash; "" for our own if the process is gone. */
static char *working_directory(uint32_t pid) {
    char *link = tl_format("/proc/%u/cwd", pid), path[PATH_MAX];
    ssize_t size = readlink(link, path, sizeof path);
    tl_free(link);
    struct tl_buffer pattern = {0};
    for (ssize_t i = 0; i < size; i++) {
        if (strchr("*?[\\", path[i])) tl_put_u8(&pattern, '\\');
        tl_put(&pattern, &path[i], 1);
    }
    if (size > 0) tl_put_u8(&pattern, '/');
    tl_put_u8(&pattern, 0);
    return (char *)pattern.bytes;
}

void tl_runtimes_note(struct tl_runtimes *runtimes, uint32_t pid, bool may_be_unrelated) {
    if (!runtimes->chosen || (may_be_unrelated && !has_our_entry(runtimes, pid))) return;
    char *folder = working_directory(pid);
    for (size_t row = 0; row < TL_COUNT(table); row++) {
        if (!is_chosen(runtimes, row) || !table[row].sign) continue;
        const char *own = getenv(table[row].settings[0].variable);
        if (own && strstr(own, table[row].sign)) continue;
        for (size_t i = 0; i < TL_COUNT(table[row].leftovers) && table[row].leftovers[i].before; i++) {
            struct leftovers leftovers = table[row].leftovers[i];
            TL_PUSH(&runtimes->leftovers, tl_format("%s%s%u%s", *leftovers.before == '/' ? "" : folder,
                                                    leftovers.before, pid, leftovers.after));
        }
    }
    tl_free(folder);
}

static void remove_new_files(const char *pattern, time_t start) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found)) return;
    struct stat status;
    for (char **path = found.gl_pathv; *path; path++)
        if (!lstat(*path, &status) && S_ISREG(status.st_mode) && status.st_mtime >= start) unlink(*path);
    globfree(&found);
}

void tl_runtimes_clean_up(struct tl_runtimes *runtimes) {
    TL_EACH (pattern, &runtimes->leftovers) {
        remove_new_files(*pattern, runtimes->start);
        tl_free(*pattern);
    }
    TL_EACH (entry, &runtimes->entries) tl_free(*entry);
    TL_EACH (fd, &runtimes->fds) close(*fd);
    TL_RELEASE(&runtimes->fds);
    TL_RELEASE(&runtimes->leftovers);
    TL_RELEASE(&runtimes->entries);
}
