/* The interpreter is reached through LUA_INIT, and a program that embeds Lua's shared library through its
 * calls to that library. */
#include "core/base/compiler.h"
#include "guest/runtimes/adapter.h"
#include "guest/runtimes/lua/state.h"
#include "guest/runtimes/redirect.h"

#include <dlfcn.h>
#include <string.h>

const struct tl_adapter tl_adapter = {"lua", "lua_gettop"};

static struct {
    lua_State *(*new_default_state)(void);
    lua_State *(*new_state)(lua_Alloc, void *);
    int (*protected_call)(lua_State *, int, int, int, intptr_t, void *);
    int (*resume)(lua_State *, lua_State *, int, int *);
    lua_Alloc (*get_allocator)(lua_State *, void **);
    void (*set_allocator)(lua_State *, lua_Alloc, void *);
} library;

static int follow(lua_State *lua) {
    struct tl_lua_state *state = tl_lua_state_of(lua) || !tl_adapter_attach() ? NULL : tl_lua_state_new(lua);
    if (!state) return 0;
    state->is_hooked = TL_RUNTIME_WANTS(TICKLINE_METHODS);
    if (!state->is_hooked) return 0;
    tl_lua_time_dispatch();
    tl_lua.lua_sethook(lua, tickline_lua_hook, LUA_MASKCALL | LUA_MASKRET, 0);
    return 0;
}

/* A Lua function, for the main coroutine to call. */
TL_ADAPTER_EXPORT int tickline_lua_open(lua_State *lua);

int tickline_lua_open(lua_State *lua) {
    return tl_lua_find_api() ? follow(lua) : 0;
}

static lua_State *followed(lua_State *lua) {
    if (!lua) return NULL;
    tl_lua.lua_pushcclosure(lua, follow, 0);
    if (library.protected_call(lua, 0, 0, 0, 0, NULL)) tl_lua_pop(lua, 1);
    return lua;
}

static lua_State *new_default_state(void) {
    return followed(library.new_default_state());
}

static lua_State *new_state(lua_Alloc allocate, void *data) {
    return followed(library.new_state(allocate, data));
}

/* After these two the host runs on, and no later event would tell in time that an error or a yield ended
 * calls. */
static int protected_call(lua_State *lua, int arguments, int results, int handler, intptr_t context,
                          void *next) {
    struct tl_lua_state *state = tl_lua_state_of(lua);
    size_t depth = state ? state->depth : 0;
    int status = library.protected_call(lua, arguments, results, handler, context, next);
    if (state) tl_lua_unwind(state, depth, TICKLINE_THREW);
    return status;
}

static int resume(lua_State *lua, lua_State *from, int arguments, int *results) {
    struct tl_lua_state *state = tl_lua_state_of(lua);
    size_t depth = state ? state->depth : 0;
    int status = library.resume(lua, from, arguments, results);
    if (state) tl_lua_unwind(state, depth, status == LUA_YIELD ? TICKLINE_RETURNED : TICKLINE_THREW);
    return status;
}

/* Hosts keep their own context as the allocator's data, so they must not see the adapter's. */
static lua_Alloc get_allocator(lua_State *lua, void **data) {
    const struct tl_lua_state *state = tl_lua_state_of(lua);
    if (!state) return library.get_allocator(lua, data);
    if (data) *data = state->allocator_data;
    return state->allocate;
}

static void set_allocator(lua_State *lua, lua_Alloc allocate, void *data) {
    struct tl_lua_state *state = tl_lua_state_of(lua);
    if (state) {
        state->allocate = allocate;
        state->allocator_data = data;
    } else {
        library.set_allocator(lua, allocate, data);
    }
}

__attribute__((constructor)) static void start(void) {
    const struct tl_redirection redirections[] = {
        {"luaL_newstate", (void *)new_default_state, (void **)&library.new_default_state},
        {"lua_newstate", (void *)new_state, (void **)&library.new_state},
        {"lua_getallocf", (void *)get_allocator, (void **)&library.get_allocator},
        {"lua_setallocf", (void *)set_allocator, (void **)&library.set_allocator},
        {"lua_pcallk", (void *)protected_call, (void **)&library.protected_call},
        {"lua_resume", (void *)resume, (void **)&library.resume}};
    if (tl_lua_find_api()) tl_redirect(redirections, TL_COUNT(redirections));
    dlerror();
}
