#include "guest/runtimes/lua/api.h"

#include "guest/runtimes/adapter.h"

#include <dlfcn.h>
#include <string.h>

struct tl_lua_api tl_lua;
static bool is_supported;

bool tl_lua_find_api(void) {
#define IMPORT(result, name, ...) TL_IMPORT(tl_lua, name),
    static const struct tl_api_symbol imports[] = {TL_LUA_FUNCTIONS(IMPORT)};
    if (is_supported) return true;
    if (!dlsym(RTLD_DEFAULT, tl_adapter.sign)) return false;
    const char *identity = dlsym(RTLD_DEFAULT, "lua_ident");
    const char *version = identity ? strstr(identity, "Lua 5.") : NULL;
    if (version && !strstr(version, "Lua 5.4.")) {
        tl_adapter_refuse("it is %.*s, and 5.4 is needed", (int)strlen("Lua 5.x"), version);
        return false;
    }
    is_supported = tl_adapter_import(RTLD_DEFAULT, imports, TL_COUNT(imports));
    return is_supported;
}
