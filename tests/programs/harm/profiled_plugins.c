/* Hooks a function of ./game.so, unloads that, and loads one.so or two.so under the same name, in turn. On
 * odd turns it takes the hook out first. Prints the version that ran, and the calls that were counted. */
#include <dlfcn.h>
#include <stdio.h>
#include <tickline/profiler.h>
#include <unistd.h>

int main(void) {
    static const char *const paths[] = {"one.so", "one.so", "two.so", "two.so", "one.so", "two.so"};
    tickline_profiler *profiler = tickline_profiler_new();
    tickline_meter *meter = tickline_meter_new_cycles();
    for (int turn = 0; turn < 6; turn++) {
        unlink("game.so");
        if (link(paths[turn], "game.so")) return 1;
        void *plugin = dlopen("./game.so", RTLD_NOW);
        int (*update)(void) = (int (*)(void))dlsym(plugin, "plugin_update");
        tickline_profiler_reset(profiler);
        if (tickline_profiler_instrument(profiler, update, meter))
            return puts(tickline_profiler_refusal(profiler)), 1;
        int version = update();
        printf("%d:%d ", version, (int)tickline_profiler_call_count(profiler, 0, update));
        if (turn % 2) tickline_profiler_remove(profiler, update);
        dlclose(plugin);
    }
    tickline_profiler_free(profiler);
}
