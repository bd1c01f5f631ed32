/* Allocations are seen by standing in for the state's allocator. Lua announces no collection, so each is
 * noticed by the finalizer of a small object, the canary, that nothing refers to. */
#include "core/base/mapping.h"
#include "guest/runtimes/adapter.h"
#include "guest/runtimes/lua/state.h"

#include <stdatomic.h>

/* Their addresses are keys in the registry. */
static const char canary_metatable, weak_table;
static _Atomic uint64_t bytes_of_all_states;

static void report_size(struct tl_lua_state *state) {
    uint64_t change = state->bytes - state->reported_bytes;
    uint64_t bytes = atomic_fetch_add(&bytes_of_all_states, change) + change;
    state->reported_bytes = state->bytes;
    tickline_heap_resized(&tl_lua_runtime, bytes, 0);
}

static const char *type_name(size_t tag) {
    static const char *const names[] = {
        [LUA_TSTRING] = "string",     [LUA_TTABLE] = "table",   [LUA_TFUNCTION] = "function",
        [LUA_TUSERDATA] = "userdata", [LUA_TTHREAD] = "thread", [LUA_TUPVAL] = "upvalue",
        [LUA_TPROTO] = "prototype"};
    return tag >= LUA_TSTRING && tag <= LUA_TPROTO ? names[tag] : "array";
}

static void free_state(struct tl_lua_state *state) {
    atomic_fetch_sub(&bytes_of_all_states, state->reported_bytes);
    if (state->calls) tl_pages_unmap(state->calls, state->capacity * sizeof *state->calls);
    tl_pages_unmap(state, sizeof *state);
}

static void note_free(struct tl_lua_state *state, const void *block, size_t size) {
    if (size == state->prototype_size && state->is_hooked) {
        tickline_runtime_forget(&tl_lua_runtime, block);
        tickline_runtime_forget(&tl_lua_resumed, block);
    }
    /* The block with the main coroutine is the last to go. */
    if ((uintptr_t)state->main - (uintptr_t)block < size) free_state(state);
}

/* Without a block, `old_size` is the type of the new object. */
static void *allocate(void *data, void *block, size_t old_size, size_t size) {
    struct tl_lua_state *state = data;
    void *result = state->allocate(state->allocator_data, block, old_size, size);
    if (size && !result) return NULL;
    size_t tag = block ? 0 : old_size;
    if (!block) old_size = 0;
    state->bytes += size - old_size;
    if (tag == LUA_TPROTO) state->prototype_size = size;
    if (size > old_size && !state->is_ours && TL_RUNTIME_WANTS(TICKLINE_ALLOCATIONS))
        tickline_object_allocated(&tl_lua_runtime, result, type_name(tag), size);
    if (state->bytes > state->reported_bytes + state->reported_bytes / 16) report_size(state);
    if (block && !size) note_free(state, block, old_size);
    return result;
}

struct tl_lua_state *tl_lua_state_of(lua_State *lua) {
    void *data = NULL;
    return tl_lua.lua_getallocf(lua, &data) == allocate ? data : NULL;
}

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
    report_size(state);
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
    report_size(state);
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
    struct tl_lua_state *state = tl_pages_map(sizeof *state);
    if (!state) return NULL;
    state->main = lua;
    state->allocate = tl_lua.lua_getallocf(lua, &state->allocator_data);
    state->bytes =
        (uint64_t)tl_lua.lua_gc(lua, LUA_GCCOUNT) * 1024 + (uint64_t)tl_lua.lua_gc(lua, LUA_GCCOUNTB);
    tl_lua.lua_setallocf(lua, allocate, state);
    add_canary(lua, state);
    return state;
}
