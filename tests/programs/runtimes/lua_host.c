// build: -llua5.4
/* Embeds Lua, and works on after an error and after a yield have come back to it. Checks that it keeps its
 * allocator. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <stdlib.h>

static const char script[] = "function update() return {} end\n"
                             "function fail() error('no') end\n"
                             "function task() coroutine.yield() update() end\n";

static int call(lua_State *lua, const char *name) {
    lua_getglobal(lua, name);
    return lua_pcall(lua, 0, 0, 0);
}

static volatile int work;

__attribute__((noipa)) void between(void) {
    work++;
}

static void *allocate(void *count, void *block, size_t old_size, size_t size) {
    (void)old_size;
    ++*(int *)count;
    if (size) return realloc(block, size);
    free(block);
    return NULL;
}

int main(void) {
    for (int state = 0; state < 2; state++) {
        int count = 0;
        void *data = NULL;
        lua_State *lua = state ? lua_newstate(allocate, &count) : luaL_newstate();
        if (!state) lua_setallocf(lua, allocate, &count);
        if (lua_getallocf(lua, &data) != allocate || data != &count) return 2;
        luaL_openlibs(lua);
        if (luaL_dostring(lua, script)) return 1;
        for (int i = 0; i < 10; i++) call(lua, "update");
        if (call(lua, "fail") != LUA_ERRRUN) return 1;
        between();
        lua_State *coroutine = lua_newthread(lua);
        lua_getglobal(coroutine, "task");
        int results = 0;
        if (lua_resume(coroutine, lua, 0, &results) != LUA_YIELD) return 1;
        between();
        if (lua_resume(coroutine, lua, 0, &results) != LUA_OK) return 1;
        lua_close(lua);
    }
    return 0;
}
