/* Lua tells of calls and returns, but not of errors or yields. Those show at the next event, as calls that
 * are no longer on the stack. */
#include "core/base/mapping.h"
#include "guest/runtimes/dispatch_cost.h"
#include "guest/runtimes/lua/state.h"

#include <string.h>

/* Finding a stack frame takes as long as its level is high, so the outer ones of a deep coroutine are left
 * out. */
enum { MOST_RESUMED_CALLS = 256, FIRST_CAPACITY = 1024 };

void tl_lua_unwind(struct tl_lua_state *state, size_t depth, tickline_leave_reason how) {
    while (state->depth > depth) {
        const struct tl_lua_call *call = &state->calls[--state->depth];
        if (call->runtime) tickline_method_leave(call->runtime, call->method, how);
    }
}

static bool grow(struct tl_lua_state *state) {
    size_t size = state->capacity * sizeof *state->calls;
    size_t capacity = size ? 2 * state->capacity : FIRST_CAPACITY;
    struct tl_lua_call *calls = tl_pages_map(capacity * sizeof *calls);
    if (!calls) return false;
    if (size) {
        memcpy(calls, state->calls, size);
        tl_pages_unmap(state->calls, size);
    }
    state->calls = calls;
    state->capacity = capacity;
    return true;
}

static const void *method_of(lua_State *lua, lua_Debug *frame) {
    tl_lua.lua_getinfo(lua, "f", frame);
    const void *method = (const void *)tl_lua.lua_tocfunction(lua, -1);
    if (!method) method = ((const struct tl_lua_closure *)tl_lua.lua_topointer(lua, -1))->prototype;
    tl_lua_pop(lua, 1);
    return method;
}

static void enter(struct tl_lua_state *state, lua_State *lua, lua_Debug *frame, tickline_runtime *runtime) {
    if (state->depth == state->capacity && !grow(state)) return;
    const void *method = method_of(lua, frame);
    tl_lua_current.lua = lua;
    tl_lua_current.frame = frame;
    bool wanted = tickline_method_wanted(&tl_lua_runtime, method);
    state->calls[state->depth++] = (struct tl_lua_call){lua, frame->call, method, wanted ? runtime : NULL};
    if (wanted) tickline_method_enter(runtime, method);
    tl_lua_current.frame = NULL;
}

/* Enters again the calls that a coroutine was in when it yielded. The innermost is about to return. */
static void resume(struct tl_lua_state *state, lua_State *lua) {
    lua_Debug frame;
    int level = 1;
    while (level < MOST_RESUMED_CALLS && tl_lua.lua_getstack(lua, level, &frame)) level++;
    if (level == MOST_RESUMED_CALLS && !state->has_cut_resumption &&
        tl_lua.lua_getstack(lua, level, &frame)) {
        state->has_cut_resumption = true;
        tl_adapter_warn(
            "a coroutine yielded from over 256 calls deep, so the later time of its outer calls is missing");
    }
    while (level-- > 1 && tl_lua.lua_getstack(lua, level, &frame)) enter(state, lua, &frame, &tl_lua_resumed);
}

/* Makes `lua` the innermost coroutine. Those above it have yielded or failed. */
static void switch_to(struct tl_lua_state *state, lua_State *lua) {
    size_t depth = state->depth;
    while (depth && state->calls[depth - 1].coroutine != lua) depth--;
    if (depth || lua == state->main)
        tl_lua_unwind(state, depth, TICKLINE_RETURNED);
    else
        resume(state, lua);
}

/* Leaves the calls that the coroutine's innermost stack frame is not within. */
static void unwind_to_caller(struct tl_lua_state *state, lua_State *lua, const lua_Debug *event) {
    lua_Debug caller;
    if (!tl_lua.lua_getstack(lua, 1, &caller)) caller.call = NULL;
    tickline_leave_reason own_exit = event->event == LUA_HOOKRET        ? TICKLINE_RETURNED
                                     : event->event == LUA_HOOKTAILCALL ? TICKLINE_TAIL_CALLED
                                                                        : TICKLINE_THREW;
    while (state->depth) {
        const struct tl_lua_call *top = &state->calls[state->depth - 1];
        if (top->coroutine != lua || top->frame == caller.call) break;
        tl_lua_unwind(state, state->depth - 1, top->frame == event->call ? own_exit : TICKLINE_THREW);
    }
}

void tickline_lua_hook(lua_State *lua, lua_Debug *event) {
    struct tl_lua_state *state = tl_lua_state_of(lua);
    if (!state) return;
    tl_dispatch_count(&state->dispatches);
    if (!state->depth || state->calls[state->depth - 1].coroutine != lua) switch_to(state, lua);
    unwind_to_caller(state, lua, event);
    if (event->event != LUA_HOOKRET) enter(state, lua, event, &tl_lua_runtime);
}
