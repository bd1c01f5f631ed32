/* What the adapter keeps for one Lua state and its coroutines, which one thread uses at a time. */
#ifndef TL_GUEST_RUNTIMES_LUA_STATE_H
#define TL_GUEST_RUNTIMES_LUA_STATE_H

#include "guest/runtimes/adapter.h"
#include "guest/runtimes/lua/api.h"

#include <tickline/runtime.h>

struct tl_lua_call {
    lua_State *coroutine;
    const void *frame, *method;
    tickline_runtime *runtime; /* through which it was entered; NULL if nobody wants it */
};

struct tl_lua_state {
    lua_State *main;
    lua_Alloc allocate; /* the program's own */
    void *allocator_data;
    uint64_t bytes, reported_bytes;
    size_t prototype_size;
    uint32_t dispatches;
    bool is_hooked, has_cut_resumption;
    bool is_ours; /* what is allocated now is the adapter's */

    /* The calls under way, outermost first, through all the coroutines that have resumed each other. */
    struct tl_lua_call *calls;
    size_t depth, capacity;
};

/* In names.c. These two describe a method by the stack frame that `tl_lua_current` holds meanwhile. */
extern tickline_runtime tl_lua_runtime, tl_lua_resumed;
extern __thread struct tl_lua_frame {
    lua_State *lua;
    lua_Debug *frame;
} tl_lua_current __attribute__((tls_model("initial-exec")));

/* In memory.c. Starts to follow the state's allocations. NULL if there is no memory. */
struct tl_lua_state *tl_lua_replace_allocator(lua_State *lua);
/* NULL if the state is not followed. */
struct tl_lua_state *tl_lua_state_of(lua_State *lua);
/* Reports the size of all states' heaps together. */
void tl_lua_report_size(struct tl_lua_state *state);

/* In collections.c. Starts to follow allocations and collections. NULL if there is no memory. It may raise a
 * Lua error. */
struct tl_lua_state *tl_lua_state_new(lua_State *lua);

/* In calls.c. Reports know by its name that all beneath it is our cost. */
TL_ADAPTER_EXPORT void tickline_lua_hook(lua_State *lua, lua_Debug *event);
/* Leaves all but the outermost `depth` calls. */
void tl_lua_unwind(struct tl_lua_state *state, size_t depth, tickline_leave_reason how);

/* In trial.c. Times what a hook costs the interpreter, once in a process. */
void tl_lua_time_dispatch(void);

#endif
