// Loads and unloads ./plugin.so while it records.
#include "scenes.h"
#include <dlfcn.h>

static void call(void *plugin, const char *name) {
    void (*function)(void) = (void (*)(void))dlsym(plugin, name);
    CHECK(function);
    function();
}

// The thread ends after the plugin has gone.
static void *cycle(void *unused) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    CHECK(plugin);
    call(plugin, "plugin_work");
    TL_ZONE("host");
    call(plugin, "plugin_work");
    TL_ZONE_BEGIN("ended by the plugin");
    call(plugin, "plugin_end");
    CHECK(dlclose(plugin) == 0);
    TL_COUNTER("shared", 1);
    return unused;
}

static void cycles(void) {
    REPEAT(2) join(start(cycle, NULL));
    cycle(NULL);
    CHECK(tickline_set_status("plugin", TICKLINE_OFF) == 0);
    cycle(NULL);
}

SCENES(cycles)
