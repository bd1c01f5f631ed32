/* The trial runs in a state of its own, in pages of its own, so that the program's heap stays as it is. */
#include "core/base/mapping.h"
#include "guest/runtimes/dispatch_cost.h"
#include "guest/runtimes/lua/state.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

enum { MEMORY_SIZE = 64 << 10, ALIGNMENT = 16, EVENTS = 1000 };

static const char script[] =
    "local function leaf(value) return value + 1 end for step = 1, 500 do leaf(step) end";

struct memory {
    char *next, *end;
};

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
    struct memory *memory = data;
    if (!size || size > (size_t)(memory->end - memory->next)) return NULL;
    void *result = memory->next;
    memory->next += TL_ROUND_UP(size, ALIGNMENT);
    return block ? memcpy(result, block, TL_MIN(old_size, size)) : result;
}

static const char *read_script(lua_State *lua, void *left, size_t *size) {
    (void)lua;
    *size = *(size_t *)left;
    *(size_t *)left = 0;
    return script;
}

static void run(void *lua) {
    tl_lua.lua_pushvalue(lua, 1);
    tl_lua.lua_pcallk(lua, 0, 0, 0, 0, NULL);
}

static void ignore_event(lua_State *lua, lua_Debug *event) {
    (void)lua;
    (void)event;
}

void tl_lua_time_dispatch(void) {
    static atomic_bool has_run;
    if (atomic_exchange(&has_run, true)) return;
    lua_State *(*new_state)(lua_Alloc, void *) = dlsym(RTLD_DEFAULT, "lua_newstate");
    int (*load)(lua_State *, typeof(read_script) *, void *, const char *, const char *) =
        dlsym(RTLD_DEFAULT, "lua_load");
    dlerror();
    char *pages = new_state && load ? tl_pages_map(MEMORY_SIZE) : NULL;
    if (!pages) return;
    struct memory memory = {pages, pages + MEMORY_SIZE};
    lua_State *lua = new_state(allocate, &memory);
    if (lua && !load(lua, read_script, &(size_t){sizeof script - 1}, "trial", "t")) {
        double alone_ns = tl_time_trial(run, lua);
        tl_lua.lua_sethook(lua, ignore_event, LUA_MASKCALL | LUA_MASKRET, 0);
        tl_dispatch_cost_set((tl_time_trial(run, lua) - alone_ns) / EVENTS, 0);
    }
    tl_pages_unmap(pages, MEMORY_SIZE);
}
