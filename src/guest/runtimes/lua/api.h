/* The part of Lua 5.4's C interface that the adapter uses, found at run time. */
#ifndef TL_GUEST_RUNTIMES_LUA_API_H
#define TL_GUEST_RUNTIMES_LUA_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct lua_State lua_State;

enum { LUA_REGISTRYINDEX = -1001000, LUA_YIELD = 1, LUA_GCCOUNT = 3, LUA_GCCOUNTB = 4 };
enum { LUA_HOOKCALL = 0, LUA_HOOKRET = 1, LUA_HOOKTAILCALL = 4, LUA_MASKCALL = 1, LUA_MASKRET = 2 };
/* The last two never show as values, but the allocator is told of them. */
enum {
    LUA_TNIL,
    LUA_TSTRING = 4,
    LUA_TTABLE,
    LUA_TFUNCTION,
    LUA_TUSERDATA,
    LUA_TTHREAD,
    LUA_TUPVAL,
    LUA_TPROTO
};

typedef struct lua_Debug {
    int event;
    const char *name, *namewhat, *what, *source;
    size_t srclen;
    int currentline, linedefined, lastlinedefined;
    unsigned char nups, nparams;
    char isvararg, istailcall;
    unsigned short ftransfer, ntransfer;
    char short_src[60];
    const void *call; /* tells one stack frame from the others */
    char spare[1024]; /* for a build with a longer short_src */
} lua_Debug;

/* How a Lua function begins in every 5.4 release. All closures of one definition share the prototype. */
struct tl_lua_closure {
    void *next;
    unsigned char type, marked, upvalue_count;
    void *gray_list;
    const void *prototype;
};

typedef int (*lua_CFunction)(lua_State *);
typedef void (*lua_Hook)(lua_State *, lua_Debug *);
typedef void *(*lua_Alloc)(void *data, void *block, size_t old_size, size_t size);

// clang-format off
#define TL_LUA_FUNCTIONS(X) \
    X(void, lua_createtable, lua_State *, int, int) \
    X(int, lua_gc, lua_State *, int, ...) \
    X(lua_Alloc, lua_getallocf, lua_State *, void **) \
    X(lua_Hook, lua_gethook, lua_State *) \
    X(int, lua_getinfo, lua_State *, const char *, lua_Debug *) \
    X(int, lua_getstack, lua_State *, int, lua_Debug *) \
    X(int, lua_gettop, lua_State *) \
    X(void *, lua_newuserdatauv, lua_State *, size_t, int) \
    X(int, lua_next, lua_State *, int) \
    X(int, lua_pcallk, lua_State *, int, int, int, intptr_t, void *) \
    X(void, lua_pushcclosure, lua_State *, lua_CFunction, int) \
    X(void, lua_pushnil, lua_State *) \
    X(const char *, lua_pushstring, lua_State *, const char *) \
    X(void, lua_pushvalue, lua_State *, int) \
    X(int, lua_rawequal, lua_State *, int, int) \
    X(int, lua_rawgeti, lua_State *, int, long long) \
    X(int, lua_rawgetp, lua_State *, int, const void *) \
    X(void, lua_rawseti, lua_State *, int, long long) \
    X(void, lua_rawsetp, lua_State *, int, const void *) \
    X(void, lua_setallocf, lua_State *, lua_Alloc, void *) \
    X(void, lua_setfield, lua_State *, int, const char *) \
    X(void, lua_sethook, lua_State *, lua_Hook, int, int) \
    X(int, lua_setmetatable, lua_State *, int) \
    X(void, lua_settop, lua_State *, int) \
    X(lua_CFunction, lua_tocfunction, lua_State *, int) \
    X(const char *, lua_tolstring, lua_State *, int, size_t *) \
    X(const void *, lua_topointer, lua_State *, int) \
    X(int, lua_type, lua_State *, int)
// clang-format on

extern struct tl_lua_api {
#define TL_LUA_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
    TL_LUA_FUNCTIONS(TL_LUA_POINTER)
} tl_lua;

/* Fills `tl_lua`, unless that is done. False if the process has no Lua, or one that has been refused. */
bool tl_lua_find_api(void);

static inline void tl_lua_pop(lua_State *lua, int count) {
    tl_lua.lua_settop(lua, -count - 1);
}

#endif
