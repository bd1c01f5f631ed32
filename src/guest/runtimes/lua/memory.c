/* Sees a Lua state's allocations by standing in for its allocator. */
#include "core/base/mapping.h"
#include "guest/runtimes/adapter.h"
#include "guest/runtimes/lua/state.h"

#include <stdatomic.h>

static _Atomic uint64_t bytes_of_all_states;

void tl_lua_report_size(struct tl_lua_state *state) {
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
    if (state->bytes > state->reported_bytes + state->reported_bytes / 16) tl_lua_report_size(state);
    if (block && !size) note_free(state, block, old_size);
    return result;
}

struct tl_lua_state *tl_lua_state_of(lua_State *lua) {
    void *data = NULL;
    return tl_lua.lua_getallocf(lua, &data) == allocate ? data : NULL;
}

struct tl_lua_state *tl_lua_replace_allocator(lua_State *lua) {
    struct tl_lua_state *state = tl_pages_map(sizeof *state);
    if (!state) return NULL;
    state->main = lua;
    state->allocate = tl_lua.lua_getallocf(lua, &state->allocator_data);
    state->bytes =
        (uint64_t)tl_lua.lua_gc(lua, LUA_GCCOUNT) * 1024 + (uint64_t)tl_lua.lua_gc(lua, LUA_GCCOUNTB);
    tl_lua.lua_setallocf(lua, allocate, state);
    return state;
}
