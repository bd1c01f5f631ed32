/* Lua's functions have no names. Each is called what its definition calls it, else what the loaded modules
 * do, and only last what its first caller did. Nothing here allocates in Lua's heap. */
#include "guest/runtimes/lua/state.h"
#include "guest/runtimes/resumed.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KEYWORD "function"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:"

enum { LINE_SIZE = 512, NAME_SIZE = TICKLINE_MAX_NAME + 1 };

/* Leaves `line` empty if there is no such line. With pread, a pipe loses none of its bytes. */
static void read_line(const char *path, int number, char line[LINE_SIZE]) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    char block[4096];
    size_t length = 0;
    int reached = 1;
    off_t offset = 0;
    for (ssize_t size; fd >= 0 && reached <= number && (size = pread(fd, block, sizeof block, offset)) > 0;) {
        offset += size;
        for (ssize_t i = 0; i < size; i++) {
            reached += block[i] == '\n';
            if (reached == number && block[i] != '\n' && length < LINE_SIZE - 1) line[length++] = block[i];
        }
    }
    line[length] = '\0';
    if (fd >= 0) close(fd);
}

static bool is_in_name(char character) {
    return character && strchr(NAME_CHARACTERS, character);
}

/* NULL unless the line holds exactly one. */
static const char *find_keyword(const char *line) {
    const char *found = NULL;
    for (const char *at = line; (at = strstr(at, KEYWORD)); at++) {
        if ((at > line && is_in_name(at[-1])) || is_in_name(at[strlen(KEYWORD)])) continue;
        if (found) return NULL;
        found = at;
    }
    return found;
}

/* From "function NAME(" or "NAME = function(". Returns whether the definition was found, with a name or not.
 */
static bool name_from_source(const lua_Debug *frame, char name[NAME_SIZE]) {
    char line[LINE_SIZE] = "";
    if (*frame->source == '@') read_line(frame->source + 1, frame->linedefined, line);
    const char *keyword = find_keyword(line);
    if (!keyword) return false;
    const char *start = keyword + strlen(KEYWORD);
    start += strspn(start, " \t");
    const char *end = start + strspn(start, NAME_CHARACTERS);
    if (start == end) {
        for (end = keyword; end > line && strchr(" \t", end[-1]);) end--;
        if (end == line || *--end != '=') return true;
        while (end > line && strchr(" \t", end[-1])) end--;
        for (start = end; start > line && is_in_name(start[-1]);) start--;
    }
    snprintf(name, NAME_SIZE, "%.*s", (int)(end - start), start);
    return true;
}

/* Steps through the entries with a string key of the table at `table`. The key and the value are then on top.
 */
static bool next_field(lua_State *lua, int table, const char **key) {
    for (; tl_lua.lua_next(lua, table); tl_lua_pop(lua, 1)) {
        if (tl_lua.lua_type(lua, -2) != LUA_TSTRING) continue;
        *key = tl_lua.lua_tolstring(lua, -2, NULL);
        return true;
    }
    return false;
}

/* Of several names the shortest, then the first in the alphabet, so that every run gives the same. */
static void offer(char name[NAME_SIZE], const char *module, const char *field) {
    char offered[NAME_SIZE];
    bool global = !strcmp(module, "_G");
    snprintf(offered, sizeof offered, "%s%s%s", global ? "" : module, global ? "" : ".", field);
    size_t length = strlen(offered);
    if (!*name || length < strlen(name) || (length == strlen(name) && strcmp(offered, name) < 0))
        memcpy(name, offered, length + 1);
}

static void search_modules(lua_State *lua, int function, char name[NAME_SIZE]) {
    int modules = tl_lua.lua_gettop(lua);
    const char *module;
    for (tl_lua.lua_pushnil(lua); next_field(lua, modules, &module); tl_lua_pop(lua, 1)) {
        if (tl_lua.lua_type(lua, -1) != LUA_TTABLE) continue;
        const char *field;
        for (tl_lua.lua_pushnil(lua); next_field(lua, modules + 2, &field); tl_lua_pop(lua, 1))
            if (tl_lua.lua_rawequal(lua, -1, function)) offer(name, module, field);
    }
}

static void name_from_modules(lua_State *lua, lua_Debug *frame, char name[NAME_SIZE]) {
    tl_lua.lua_getinfo(lua, "f", frame);
    int function = tl_lua.lua_gettop(lua);
    const char *key;
    for (tl_lua.lua_pushnil(lua); next_field(lua, LUA_REGISTRYINDEX, &key); tl_lua_pop(lua, 1))
        if (!strcmp(key, "_LOADED") && tl_lua.lua_type(lua, -1) == LUA_TTABLE)
            search_modules(lua, function, name);
    tl_lua_pop(lua, 1);
}

static void describe_frame(lua_State *lua, lua_Debug *frame, tickline_description *description) {
    char *name = description->name;
    tl_lua.lua_getinfo(lua, "Snu", frame);
    bool native = *frame->what == 'C';
    const char *file = *frame->source == '@' ? frame->source + 1 : frame->short_src;
    const char *short_file = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    snprintf(description->file, sizeof description->file, "%s", file);
    description->line = native ? 0 : (uint32_t)frame->linedefined;
    if (!native && !frame->linedefined) snprintf(name, NAME_SIZE, "<%s>", short_file);

    bool has_source = !*name && !native && name_from_source(frame, name);
    if (!*name) name_from_modules(lua, frame, name);
    /* One C closure, such as that of coroutine.wrap, serves callers that each call it something else. */
    bool is_shared = native && frame->nups;
    if (!*name && !has_source && !is_shared && frame->name) snprintf(name, NAME_SIZE, "%s", frame->name);
    if (!*name && native) snprintf(name, NAME_SIZE, "<C function>");
    if (!*name) snprintf(name, NAME_SIZE, "<%s:%d>", short_file, frame->linedefined);
}

__thread struct tl_lua_frame tl_lua_current __attribute__((tls_model("initial-exec")));

static void describe(const void *method, tickline_description *description, void *data) {
    (void)method;
    (void)data;
    if (tl_lua_current.frame) describe_frame(tl_lua_current.lua, tl_lua_current.frame, description);
}

tickline_runtime tl_lua_runtime = {.name = "lua", .describe_method = describe};
tickline_runtime tl_lua_resumed = TL_RESUMED_RUNTIME("lua", &tl_lua_runtime);
