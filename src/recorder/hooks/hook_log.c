#include "recorder/hooks/hook_log.h"

#include "code/plan/twins.h"
#include "core/base/text.h"
#include "core/ring/escape.h"

struct entry {
    struct tl_hooked_file *file;
    const struct tl_function *function;
    const char *symbol; /* NULL for stripped code */
    uint32_t capture_id;
    uint64_t switched_off;
    const char *refusal;
    uint32_t clones; /* index + 1 of the first clone that shares code with other functions; or 0 */
    bool is_leaky;
};

struct clone {
    uint32_t function;
    uint32_t next; /* as an entry's `clones` */
};

struct tl_hook_log {
    /* Lock order: after the planning lock or the sink's; none is taken under it. It is held only briefly, so
     * that the rings are drained while a plan is made. */
    pthread_mutex_t lock;
    TL_ARRAY(struct entry) sites, refusals;
    TL_ARRAY(struct clone) clones;
    TL_ARRAY(char *) escapes;        /* from TL_FIRST_DESCRIBED_ESCAPE on */
    struct tl_intern escape_numbers; /* by text */
    struct tl_map written;           /* the capture's site for each function, which its clones' sites share */
    struct tl_map refused;           /* by function, as many plans may refuse the same one */
};

struct tl_hook_log *tl_hook_log_new(void) {
    struct tl_hook_log *hook_log = TL_NEW(struct tl_hook_log);
    pthread_mutex_init(&hook_log->lock, NULL);
    return hook_log;
}

void tl_hook_log_free(struct tl_hook_log *hook_log) {
    pthread_mutex_destroy(&hook_log->lock);
    TL_RELEASE(&hook_log->sites);
    TL_RELEASE(&hook_log->refusals);
    TL_EACH (text, &hook_log->escapes) tl_free(*text);
    TL_RELEASE(&hook_log->escapes);
    tl_intern_release(&hook_log->escape_numbers);
    TL_RELEASE(&hook_log->clones);
    tl_map_release(&hook_log->refused);
    tl_map_release(&hook_log->written);
    tl_free(hook_log);
}

static const struct tl_function *function_of(const struct tl_hooked_file *file, uint32_t index) {
    return &tl_module_functions(file->planner->module)->items[index];
}

uint32_t tl_hook_log_add_site(struct tl_hook_log *hook_log, struct tl_hooked_file *file,
                              const struct tl_match *match) {
    const struct tl_function *original = function_of(file, function_of(file, match->function)->original);
    uint32_t site = 0;
    tl_planner_choices(
        file->planner); /* read now, since the main thread uses them and must not read the module */
    pthread_mutex_lock(&hook_log->lock);
    if (hook_log->sites.count + 1 < TL_FIRST_GUEST_SITE) {
        TL_PUSH(&hook_log->sites,
                (struct entry){.file = file, .function = original, .symbol = match->symbol});
        site = (uint32_t)hook_log->sites.count;
    }
    pthread_mutex_unlock(&hook_log->lock);
    return site;
}

void tl_hook_log_add_clone(struct tl_hook_log *hook_log, uint32_t site, uint32_t function) {
    pthread_mutex_lock(&hook_log->lock);
    struct entry *entry = &hook_log->sites.items[site - 1];
    if (function_of(entry->file, function)->symbol_count > 1) {
        TL_PUSH(&hook_log->clones, (struct clone){function, entry->clones});
        entry->clones = (uint32_t)hook_log->clones.count;
    }
    pthread_mutex_unlock(&hook_log->lock);
}

void tl_hook_log_add_leak(struct tl_hook_log *hook_log, uint32_t site) {
    pthread_mutex_lock(&hook_log->lock);
    hook_log->sites.items[site - 1].is_leaky = true;
    pthread_mutex_unlock(&hook_log->lock);
}

uint32_t tl_hook_log_add_escape(struct tl_hook_log *hook_log, char *text) {
    pthread_mutex_lock(&hook_log->lock);
    uint64_t number = tl_intern(&hook_log->escape_numbers, tl_text_key(text));
    if (number > hook_log->escapes.count)
        TL_PUSH(&hook_log->escapes, text);
    else
        tl_free(text);
    pthread_mutex_unlock(&hook_log->lock);
    uint64_t cause = TL_FIRST_DESCRIBED_ESCAPE + number - 1;
    return cause < TL_ESCAPES ? (uint32_t)cause : TL_ESCAPE_UNPLANNED;
}

const char *tl_hook_log_escape(struct tl_hook_log *hook_log, uint32_t cause) {
    pthread_mutex_lock(&hook_log->lock);
    uint32_t index = cause - TL_FIRST_DESCRIBED_ESCAPE;
    const char *text = index < hook_log->escapes.count ? hook_log->escapes.items[index] : NULL;
    pthread_mutex_unlock(&hook_log->lock);
    return text;
}

void tl_hook_log_add_refusal(struct tl_hook_log *hook_log, struct tl_hooked_file *file, uint32_t site,
                             const struct tl_refusal *refusal) {
    const struct tl_function *function = function_of(file, refusal->function);
    if (tl_map_get(&hook_log->refused, (uintptr_t)function)) return;
    tl_map_set(&hook_log->refused, (uintptr_t)function, 1);
    pthread_mutex_lock(&hook_log->lock);
    struct entry entry = {
        .file = file, .function = function, .symbol = function->symbol_count ? function->symbols[0] : NULL};
    if (site) entry = hook_log->sites.items[site - 1];
    entry.refusal = refusal->reason;
    TL_PUSH(&hook_log->refusals, entry);
    pthread_mutex_unlock(&hook_log->lock);
}

static uint32_t write_module(struct tl_catalog_writer *catalog, struct tl_hooked_file *file) {
    const struct tl_module *module = file->planner->module;
    if (file->capture_id) return file->capture_id;
    file->capture_id = ++catalog->last_module;
    tl_write_module(catalog->writer, &(struct tl_module_record){file->capture_id, module->name,
                                                                file->loaded_as, module->build_id});
    return file->capture_id;
}

static char *name_of(const struct entry *entry) {
    return entry->symbol ? tl_symbol_name(entry->symbol)
                         : tl_function_name(entry->file->planner->module, entry->function);
}

static void write_site(struct tl_catalog_writer *catalog, const struct entry *entry, const char *source,
                       uint32_t line) {
    char *name = name_of(entry);
    char *signature = tl_symbol_signature(entry->symbol ? entry->symbol : "");
    tl_write_site(catalog->writer, &(struct tl_site){.id = entry->capture_id,
                                                     .kind = TL_SITE_HOOK,
                                                     .name = name,
                                                     .symbol = signature,
                                                     .module = write_module(catalog, entry->file),
                                                     .address = entry->function->start,
                                                     .file = source,
                                                     .line = line,
                                                     .switched_off = entry->switched_off});
    tl_free(name);
    tl_free(signature);
}

static void write_remarks(const struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog,
                          const struct entry *entry) {
    struct tl_planner *planner = entry->file->planner;
    struct tl_twins twins = {0};
    tl_twins_add(&twins, planner->module, &planner->choices, entry->function->original, entry->symbol);
    for (uint32_t at = entry->clones; at; at = hook_log->clones.items[at - 1].next)
        tl_twins_add(&twins, planner->module, &planner->choices, hook_log->clones.items[at - 1].function,
                     entry->symbol);
    TL_EACH (name, &twins.names)
        tl_write_remark(catalog->writer,
                        &(struct tl_remark_record){TL_REMARK_TWIN, entry->capture_id, .text = *name});
    tl_twins_release(&twins);
    if (entry->is_leaky)
        tl_write_remark(
            catalog->writer,
            &(struct tl_remark_record){
                TL_REMARK_UNFINISHED, entry->capture_id,
                .text = "a computed goto may lead straight to a return that has no room for a jump"});
}

uint32_t tl_hook_log_write_site(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog,
                                uint32_t site) {
    pthread_mutex_lock(&hook_log->lock);
    struct entry *entry = site && site <= hook_log->sites.count ? &hook_log->sites.items[site - 1] : NULL;
    if (entry && !entry->capture_id)
        entry->capture_id = (uint32_t)tl_map_get(&hook_log->written, (uintptr_t)entry->function);
    if (entry && !entry->capture_id) {
        entry->capture_id = ++catalog->last_site;
        tl_map_set(&hook_log->written, (uintptr_t)entry->function, entry->capture_id);
        write_site(catalog, entry, NULL, 0);
        write_remarks(hook_log, catalog, entry);
    }
    uint32_t id = entry ? entry->capture_id : 0;
    pthread_mutex_unlock(&hook_log->lock);
    return id;
}

void tl_hook_log_write_switched_off(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog,
                                    uint32_t site, uint64_t ticks) {
    if (!tl_hook_log_write_site(hook_log, catalog, site)) return;
    pthread_mutex_lock(&hook_log->lock);
    hook_log->sites.items[site - 1].switched_off = ticks;
    write_site(catalog, &hook_log->sites.items[site - 1], NULL, 0);
    pthread_mutex_unlock(&hook_log->lock);
}

void tl_hook_log_write_refusals(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog) {
    pthread_mutex_lock(&hook_log->lock);
    TL_EACH (entry, &hook_log->refusals) {
        char *name = name_of(entry);
        tl_write_refusal(catalog->writer, &(struct tl_refusal_record){
                                              name, write_module(catalog, entry->file), entry->refusal});
        tl_free(name);
    }
    hook_log->refusals.count = 0;
    pthread_mutex_unlock(&hook_log->lock);
}

void tl_hook_log_write_sources(struct tl_hook_log *hook_log, struct tl_catalog_writer *catalog) {
    const struct tl_hooked_file *file = NULL;
    struct tl_module *reopened = NULL;
    /* A file's sites come in a row. */
    TL_EACH (entry, &hook_log->sites) {
        if (!entry->capture_id) continue;
        if (!file || entry->file != file) {
            tl_module_close(reopened);
            file = entry->file;
            reopened = NULL;
            if (file->is_held_briefly) tl_module_file_open(&file->disk, &reopened, NULL);
        }
        struct tl_module *module = file->is_held_briefly ? reopened : file->planner->module;
        const char *source = NULL;
        uint32_t line = 0;
        if (module && tl_module_source(module, entry->function->start, &source, &line))
            write_site(catalog, entry, source, line);
    }
    tl_module_close(reopened);
}
