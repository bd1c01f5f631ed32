#include "guest/runtimes/adapter.h"

#include "core/ring/guest_exports.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <tickline/api.h>

/* NULL if nothing records this process. */
static struct tl_runtime_table *find_runtime_table(void) {
    tickline_is_enabled(); /* starts the library */
    struct tl_found_exports search = tl_find_exports();
    return search.runtime_table ? search.runtime_table() : NULL;
}

static struct tl_adapter_status *find_status(void) {
    struct tl_runtime_table *runtime_table = find_runtime_table();
    for (size_t i = 0; runtime_table && i < TL_MAX_ADAPTERS; i++)
        if (!strcmp(runtime_table->adapters[i].name, tl_adapter.name)) return &runtime_table->adapters[i];
    return NULL;
}

static bool post(enum tl_adapter_flags flags) {
    struct tl_adapter_status *status = find_status();
    if (status) status->flags |= flags;
    return status;
}

/* This runs at exit too, for a runtime that dlopen has brought. */
__attribute__((constructor, destructor)) static void look_for_runtime(void) {
    int saved_errno = errno;
    if (post(TL_ADAPTER_LOADED) && dlsym(RTLD_DEFAULT, tl_adapter.sign)) post(TL_ADAPTER_SAW_RUNTIME);
    dlerror(); /* the program is not to hear of our search */
    errno = saved_errno;
}

bool tl_adapter_import(void *library, const struct tl_api_symbol *imports, size_t count) {
    for (const struct tl_api_symbol *import = imports; import < imports + count; import++) {
        void *address = dlsym(library, import->name);
        memcpy(import->pointer, (void *)&address, sizeof address);
        if (address) continue;
        dlerror();
        tl_adapter_refuse("it has no %s", import->name);
        return false;
    }
    return true;
}

void tl_adapter_refuse(const char *format, ...) {
    struct tl_adapter_status *status = find_status();
    if (!status || atomic_fetch_or(&status->flags, TL_ADAPTER_REFUSED) & TL_ADAPTER_REFUSED) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->reason, sizeof status->reason, format, arguments);
    va_end(arguments);
}

void tl_adapter_warn(const char *text) {
    struct tl_adapter_status *status = find_status();
    if (status && !(atomic_fetch_or(&status->flags, TL_ADAPTER_WARNED) & TL_ADAPTER_WARNED))
        snprintf(status->warning, sizeof status->warning, "%s", text);
}

bool tl_adapter_attach(void) {
    return post(TL_ADAPTER_ATTACHED);
}

bool tl_adapter_has_patterns(void) {
    const struct tl_runtime_table *runtime_table = find_runtime_table();
    return runtime_table && runtime_table->has_patterns;
}

void tl_adapter_describe(tickline_description *description, const char *name, const char *file,
                         uint32_t line) {
    snprintf(description->name, sizeof description->name, "%s", name ? name : "");
    snprintf(description->file, sizeof description->file, "%s", file ? file : "");
    description->line = line;
}

void tl_adapter_extend_name(tickline_description *description, const char *format, ...) {
    size_t size = strlen(description->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description->name + size, sizeof description->name - size, format, arguments);
    va_end(arguments);
}
