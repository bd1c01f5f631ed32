#include "code/symbols/pattern.h"

#include "code/symbols/glob.h"
#include "code/symbols/nearest.h"
#include "code/symbols/plain_name.h"
#include "code/symbols/private.h"
#include "core/base/text.h"
#include "core/ring/runtime_table.h"

#include <errno.h>

struct pattern {
    struct tl_glob glob;
    bool exclude;
    bool has_matched, has_chosen; /* before and after -x has had its say */
    bool wants_values, has_chosen_method;
};

struct seen_module {
    struct tl_module *module;
    char *loaded_as;
};

struct tl_filter {
    TL_ARRAY(struct pattern) patterns;
    TL_ARRAY(struct seen_module) modules;
    TL_ARRAY(char *) names; /* that tl_filter_match_name has lent */
};

struct tl_filter *tl_filter_new(void) {
    return TL_NEW(struct tl_filter);
}

void tl_filter_free(struct tl_filter *filter) {
    if (!filter) return;
    TL_EACH (pattern, &filter->patterns) tl_glob_release(&pattern->glob);
    TL_EACH (seen, &filter->modules) tl_free(seen->loaded_as);
    TL_RELEASE(&filter->patterns);
    TL_RELEASE(&filter->modules);
    TL_EACH (name, &filter->names) tl_free(*name);
    TL_RELEASE(&filter->names);
    tl_free(filter);
}

int tl_filter_add(struct tl_filter *filter, const char *pattern, bool exclude, struct tl_error *error) {
    struct pattern added = {.exclude = exclude};
    int result = tl_glob_parse(&added.glob, pattern, error);
    if (!result) TL_PUSH(&filter->patterns, added);
    return result;
}

void tl_filter_excuse_last(struct tl_filter *filter) {
    TL_LAST(&filter->patterns).has_chosen = true;
}

void tl_filter_want_values_of_last(struct tl_filter *filter) {
    TL_LAST(&filter->patterns).wants_values = true;
}

bool tl_filter_wants_any(const struct tl_filter *filter) {
    TL_EACH (pattern, &filter->patterns)
        if (!pattern->exclude) return true;
    return false;
}

static bool has_symbol_with(const struct tl_symbol_table *table, const char *needle) {
    return table->names_size && memmem(table->names, table->names_size, needle, strlen(needle));
}

bool tl_module_has_symbol_with(struct tl_module *module, const char *needle) {
    return has_symbol_with(&module->private_->dynamic_symbols, needle) ||
           has_symbol_with(tl_module_symbols(module), needle);
}

/* Cheap, so that most modules never have their functions listed. */
static bool may_match(const struct tl_glob *glob, struct tl_module *module) {
    return !*glob->needle || tl_module_may_hide_folded(module) || glob->address_module ||
           tl_glob_reaches_nameless(glob) || tl_module_has_symbol_with(module, glob->needle);
}

struct hit {
    const char *symbol;
    enum tl_glob_result result;
    bool covers_clones; /* it named the source function, and not just one copy such as f.isra.0 */
};

static struct hit match_function(const struct tl_glob *glob, const struct tl_module *module,
                                 const struct tl_function *function) {
    struct hit hit = {0};
    if (glob->address_module) {
        if (function->start == glob->address) hit.result = TL_GLOB_EXACT;
        if (function->symbol_count) hit.symbol = function->symbols[0];
    } else if (!function->symbol_count && tl_glob_reaches_nameless(glob)) {
        char *name = tl_function_name(module, function);
        hit.result = tl_glob_match(glob, name);
        tl_free(name);
    }
    for (uint32_t i = 0; i < function->symbol_count && !hit.result; i++) {
        hit.symbol = function->symbols[i];
        if (!strstr(hit.symbol, glob->needle)) continue;
        hit.result = tl_glob_match_source(glob, hit.symbol);
        hit.covers_clones = hit.result;
        if (!hit.result) hit.result = tl_glob_match(glob, hit.symbol);
    }
    return hit;
}

/* Our own libraries match only by the exact name of a public function. */
static bool is_hidden(const struct tl_module *module, const struct tl_function *function,
                      const struct hit *hit) {
    return tl_is_own_function(module, function) &&
           (hit->result != TL_GLOB_EXACT || !hit->symbol || !tl_starts_with(hit->symbol, "tickline_"));
}

/* Appends what one pattern matches, by address. */
static void match_module(const struct tl_glob *glob, struct tl_module *module, struct tl_matches *matches) {
    if (!may_match(glob, module)) return;
    const struct tl_functions *functions = tl_module_functions(module);
    struct hit *hits = tl_alloc(functions->count + 1, sizeof *hits);
    for (size_t i = 0; i < functions->count; i++) {
        const struct tl_function *function = &functions->items[i];
        if (function->is_cold || hits[i].covers_clones) continue;
        hits[i] = match_function(glob, module, function);
        if (hits[i].covers_clones && !hits[function->original].covers_clones)
            hits[function->original] = hits[i];
    }
    for (uint32_t i = 0; i < functions->count; i++) {
        const struct hit *original = &hits[functions->items[i].original];
        const struct hit *hit = !hits[i].result && original->covers_clones ? original : &hits[i];
        if (hit->result && !functions->items[i].is_cold && !is_hidden(module, &functions->items[i], hit))
            TL_PUSH(matches, (struct tl_match){i, hit->symbol, hit->result == TL_GLOB_EXACT});
    }
    tl_free(hits);
}

static bool skips_runtime(const struct pattern *pattern, const struct tl_module *module) {
    const struct tl_glob *glob = &pattern->glob;
    return !pattern->exclude && glob->escaped && !glob->module && tl_module_is_runtime(module);
}

static void remember(struct tl_filter *filter, struct tl_module *module, const char *loaded_as) {
    TL_EACH (seen, &filter->modules)
        if (seen->module == module && !strcmp(seen->loaded_as, loaded_as)) return;
    TL_PUSH(&filter->modules, (struct seen_module){module, tl_strdup(loaded_as)});
}

struct verdict {
    struct tl_match match;
    bool is_chosen, is_excluded;
};

typedef TL_ARRAY(struct verdict) verdict_list;

static void apply(struct pattern *pattern, struct tl_module *module, verdict_list *verdicts) {
    struct tl_matches found = {0};
    match_module(&pattern->glob, module, &found);
    if (found.count) TL_EXTEND(verdicts, TL_LAST(&found).function + 1UL);
    TL_EACH (match, &found) {
        struct verdict *verdict = &verdicts->items[match->function];
        pattern->has_matched = true;
        verdict->is_excluded |= pattern->exclude;
        if (verdict->is_excluded) continue;
        if (!verdict->is_chosen || match->by_exact_name > verdict->match.by_exact_name)
            verdict->match = *match;
        verdict->is_chosen = pattern->has_chosen = true;
    }
    TL_RELEASE(&found);
}

void tl_filter_match(struct tl_filter *filter, struct tl_module *module, const char *loaded_as,
                     bool include_runtime, struct tl_matches *matches) {
    remember(filter, module, loaded_as ? loaded_as : module->path);
    verdict_list verdicts = {0};
    for (int exclude = 1; exclude >= 0; exclude--)
        TL_EACH (pattern, &filter->patterns)
            if (pattern->exclude == exclude && tl_glob_allows_module(&pattern->glob, module, loaded_as) &&
                (include_runtime || !skips_runtime(pattern, module)))
                apply(pattern, module, &verdicts);
    TL_EACH (verdict, &verdicts)
        if (verdict->is_chosen) TL_PUSH(matches, verdict->match);
    TL_RELEASE(&verdicts);
}

bool tl_filter_may_choose(const struct tl_filter *filter, const char *symbol) {
    TL_EACH (pattern, &filter->patterns)
        if (!pattern->exclude && strstr(symbol, pattern->glob.needle)) return true;
    return false;
}

bool tl_filter_match_name(struct tl_filter *filter, const struct tl_module *module, const char *loaded_as,
                          const char *name, struct tl_match *match) {
    enum tl_glob_result best = TL_GLOB_MISS;
    bool is_excluded = false;
    char *plain = strchr(name, '<') ? tl_plain_name(name) : tl_strdup(name);
    for (int exclude = 1; exclude >= 0; exclude--) {
        TL_EACH (pattern, &filter->patterns) {
            if (pattern->exclude != exclude || !tl_glob_allows_module(&pattern->glob, module, loaded_as))
                continue;
            enum tl_glob_result result =
                TL_MAX(tl_glob_match(&pattern->glob, name), tl_glob_match(&pattern->glob, plain));
            if (!result) continue;
            pattern->has_matched = true;
            is_excluded |= pattern->exclude;
            pattern->has_chosen |= !is_excluded;
            if (!is_excluded) best = TL_MAX(best, result);
        }
    }
    tl_free(plain);
    if (!best) return false;
    TL_PUSH(&filter->names, tl_strdup(name));
    match->symbol = TL_LAST(&filter->names);
    match->by_exact_name = best == TL_GLOB_EXACT;
    return true;
}

/* Returns its offset. `used` goes on counting past the end. */
static uint32_t post_text(struct tl_runtime_table *runtime_table, size_t *used, const char *text) {
    if (!text) return 0;
    size_t offset = *used;
    *used += strlen(text) + 1;
    if (*used <= sizeof runtime_table->text) memcpy(runtime_table->text + offset, text, *used - offset);
    return (uint32_t)offset;
}

int tl_filter_post(const struct tl_filter *filter, struct tl_runtime_table *runtime_table,
                   struct tl_error *error) {
    size_t used = 1;
    TL_EACH (pattern, &filter->patterns) {
        if (runtime_table->pattern_count == TL_MAX_METHOD_PATTERNS)
            return TL_FAIL(error, E2BIG, "there can be at most %d patterns", TL_MAX_METHOD_PATTERNS);
        struct tl_method_pattern *posted = &runtime_table->patterns[runtime_table->pattern_count++];
        posted->module = post_text(runtime_table, &used, pattern->glob.module);
        posted->name = post_text(runtime_table, &used, pattern->glob.name);
        posted->escaped = post_text(runtime_table, &used, pattern->glob.escaped);
        posted->exclude = pattern->exclude;
    }
    runtime_table->has_patterns = tl_filter_wants_any(filter);
    return used <= sizeof runtime_table->text ? 0
                                              : TL_FAIL(error, E2BIG, "the patterns take more than 1 MiB");
}

void tl_filter_note_methods(struct tl_filter *filter, const struct tl_runtime_table *runtime_table) {
    for (size_t i = 0; i < filter->patterns.count; i++) {
        filter->patterns.items[i].has_matched |= runtime_table->patterns[i].has_matched != 0;
        filter->patterns.items[i].has_chosen |= runtime_table->patterns[i].has_chosen != 0;
        filter->patterns.items[i].has_chosen_method |= runtime_table->patterns[i].has_chosen != 0;
    }
}

static bool matches_in(const struct tl_glob *glob, struct tl_module *module) {
    struct tl_matches found = {0};
    match_module(glob, module, &found);
    tl_free(found.items);
    return found.count;
}

static void offer_functions(struct tl_nearest *nearest, struct tl_module *module) {
    const struct tl_functions *functions = tl_module_functions(module);
    TL_EACH (function, functions)
        for (uint32_t i = 0; i < function->symbol_count && !function->is_cold; i++) {
            if (tl_is_own_function(module, function)) break;
            if (i && tl_starts_with(function->symbols[i], "__GI_")) continue;
            char *name = tl_symbol_name(function->symbols[i]);
            tl_nearest_offer(nearest, name);
            tl_free(name);
        }
}

/* A module that the pattern does not reach, but where its glob matches. */
static const struct tl_module *find_elsewhere(const struct tl_filter *filter, const struct tl_glob *glob) {
    if (glob->address_module || tl_glob_reaches_nameless(glob)) return NULL;
    TL_EACH (seen, &filter->modules)
        if (matches_in(glob, seen->module)) return seen->module;
    return NULL;
}

/* Libraries export what their users would name, so only a program or a module that was asked for counts. */
static const struct tl_module *find_stripped(const struct tl_filter *filter, const struct tl_glob *glob) {
    TL_EACH (seen, &filter->modules)
        if (tl_glob_allows_module(glob, seen->module, seen->loaded_as) && !glob->address_module &&
            (glob->module || !strstr(seen->module->name, ".so")) && !tl_module_symbols(seen->module)->count)
            return seen->module;
    return NULL;
}

static char *explain_miss(const struct tl_filter *filter, const struct pattern *pattern) {
    const struct tl_glob *glob = &pattern->glob;
    if (pattern->has_matched) return tl_format("'%s' matches only functions that -x leaves out", glob->text);
    const char *module = glob->module ? glob->module : glob->address_module;
    bool is_loaded = !module;
    TL_EACH (seen, &filter->modules) is_loaded |= tl_glob_allows_module(glob, seen->module, seen->loaded_as);
    const struct tl_module *elsewhere = is_loaded ? find_elsewhere(filter, glob) : NULL;
    if (elsewhere)
        return tl_format("'%s' matches only in %s; write '%s!%s'", glob->text,
                         module ? "another module" : "the C and C++ runtimes, which wildcards leave out",
                         elsewhere->name, glob->name);

    struct tl_nearest nearest = {.wanted = is_loaded ? glob->name : module};
    TL_EACH (seen, &filter->modules) {
        if (!is_loaded)
            tl_nearest_offer(&nearest, seen->module->name);
        else if (tl_glob_allows_module(glob, seen->module, seen->loaded_as))
            offer_functions(&nearest, seen->module);
    }
    char *hint = tl_nearest_finish(&nearest);
    const struct tl_module *stripped = find_stripped(filter, glob);
    char *text = NULL;
    if (stripped)
        text =
            tl_format("'%s' matches no function%s; %s is stripped, so only its exported functions have names",
                      glob->text, hint, stripped->name);
    else if (is_loaded)
        text = tl_format("'%s' matches no function%s", glob->text, hint);
    else
        text = tl_format("'%s' matches nothing: no module named %s was loaded%s", glob->text, module, hint);
    tl_free(hint);
    return text;
}

void tl_filter_each_miss(struct tl_filter *filter, void (*warn)(void *context, const char *text),
                         void *context) {
    TL_EACH (pattern, &filter->patterns) {
        char *text = NULL;
        if (pattern->wants_values && pattern->has_chosen_method)
            text =
                tl_format("cannot keep the arguments or result of '%s': a runtime's functions are timed, but "
                          "--arg and --args read only native ones",
                          pattern->glob.text);
        else if (!(pattern->exclude ? pattern->has_matched : pattern->has_chosen))
            text = explain_miss(filter, pattern);
        if (text) warn(context, text);
        tl_free(text);
    }
}
