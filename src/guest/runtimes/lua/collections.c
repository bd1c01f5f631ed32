/* Lua announces no collection, so each is noticed by the finalizer of a small object, the canary, that
 * nothing refers to. */
#include "guest/runtimes/lua/state.h"

/* Their addresses are keys in the registry. */
static const char canary_metatable, weak_table;

static void add_canary(lua_State *lua, struct tl_lua_state *state) {
    tl_lua.lua_rawgetp(lua, LUA_REGISTRYINDEX, &weak_table);
    state->is_ours = true;
    tl_lua.lua_newuserdatauv(lua, 0, 0);
    state->is_ours = false;
    tl_lua.lua_rawgetp(lua, LUA_REGISTRYINDEX, &canary_metatable);
    tl_lua.lua_setmetatable(lua, -2);
    tl_lua.lua_rawseti(lua, -2, 1);
    tl_lua_pop(lua, 1);
}

static void note_closing(struct tl_lua_state *state) {
    tl_lua_unwind(state, 0, TICKLINE_RETURNED);
    tl_lua_report_size(state);
    if (state->is_hooked && tl_lua.lua_gethook(state->main) != tickline_lua_hook)
        tl_adapter_warn("the program set a Lua hook of its own, so its later calls are missing");
}

static int finalize_canary(lua_State *lua) {
    struct tl_lua_state *state = tl_lua_state_of(lua);
    if (!state) {
        tl_adapter_warn(
            "the program replaced Lua's allocator, so its later calls and collections are missing");
        return 0;
    }
    /* A collection clears the weak reference first. Closing the state does not. */
    tl_lua.lua_rawgetp(lua, LUA_REGISTRYINDEX, &weak_table);
    if (tl_lua.lua_rawgeti(lua, -1, 1) != LUA_TNIL) {
        note_closing(state);
        return 0;
    }
    tickline_gc_event(&tl_lua_runtime, TICKLINE_GC_START, 0);
    tickline_gc_event(&tl_lua_runtime, TICKLINE_GC_END, 0);
    tl_lua_report_size(state);
    add_canary(lua, state);
    return 0;
}

static void prepare_canaries(lua_State *lua) {
    tl_lua.lua_createtable(lua, 0, 1);
    tl_lua.lua_pushcclosure(lua, finalize_canary, 0);
    tl_lua.lua_setfield(lua, -2, "__gc");
    tl_lua.lua_rawsetp(lua, LUA_REGISTRYINDEX, &canary_metatable);
    tl_lua.lua_createtable(lua, 1, 1);
    tl_lua.lua_pushstring(lua, "v");
    tl_lua.lua_setfield(lua, -2, "__mode");
    tl_lua.lua_pushvalue(lua, -1);
    tl_lua.lua_setmetatable(lua, -2);
    tl_lua.lua_rawsetp(lua, LUA_REGISTRYINDEX, &weak_table);
}

struct tl_lua_state *tl_lua_state_new(lua_State *lua) {
    prepare_canaries(lua);
    struct tl_lua_state *state = tl_lua_replace_allocator(lua);
    if (state) add_canary(lua, state);
    return state;
}
