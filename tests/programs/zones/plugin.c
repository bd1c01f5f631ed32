// Loaded by host.c, with a copy of the library of its own or a shared one.
#include <tickline/tickline.h>

void plugin_work(void) {
    TL_ZONE("plugin");
    TL_COUNTER("shared", 2);
}

void plugin_end(void) {
    TL_ZONE_END();
}
