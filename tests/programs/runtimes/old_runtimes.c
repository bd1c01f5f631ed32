// build: -rdynamic
/* Exports what marks versions of Lua, Python and Boehm GC that the adapters refuse. */
const char lua_ident[] = "$LuaVersion: Lua 5.3.6 $";

int lua_gettop(void) {
    return 0;
}

const char *Py_GetVersion(void) {
    return "3.8.18 (default)";
}

void GC_gcollect(void) {}

int main(void) {
    return 0;
}
