#include "code/arguments/wanted.h"

#include "code/arguments/recipes.h"
#include "code/plan/coroutines.h"
#include "core/base/text.h"
#include "core/ring/reader.h"
#include "core/ring/sites.h"

#include <string.h>
#include <tickline/api.h>

enum { MOST_WARNINGS = 40 };
enum { IS_FUNCTION = 1, IS_FUTURE }; /* in `matched` */

int tl_wanted_add(struct tl_wanted_values *values, struct tl_expression expression, bool is_frame,
                  struct tl_filter *hooked, struct tl_error *error) {
    TL_PUSH(&values->wanted, (struct tl_wanted_value){expression, is_frame, .filter = tl_filter_new()});
    int result = tl_filter_add(TL_LAST(&values->wanted).filter, expression.function, false, error);
    if (!result) result = tl_filter_add(hooked, expression.function, false, error);
    /* A frame may be a zone, and the report says if nothing has its name. */
    if (!result && is_frame) tl_filter_excuse_last(hooked);
    if (!result && !is_frame) tl_filter_want_values_of_last(hooked);
    return result;
}

void tl_wanted_add_trigger(struct tl_wanted_values *values, const char *name, size_t size) {
    struct tl_wanted_value wanted = {
        .expression.function = tl_strndup(name, size), .is_trigger = true, .filter = tl_filter_new()};
    /* A name that is no pattern is a zone's. */
    tl_filter_add(wanted.filter, wanted.expression.function, false, NULL);
    TL_PUSH(&values->wanted, wanted);
}

void tl_wanted_release(struct tl_wanted_values *values) {
    TL_EACH (wanted, &values->wanted) {
        tl_expression_release(&wanted->expression);
        tl_filter_free(wanted->filter);
        tl_map_release(&wanted->matched);
    }
    TL_EACH (warning, &values->warnings) tl_free(*warning);
    TL_RELEASE(&values->wanted);
    TL_RELEASE(&values->warnings);
    tl_intern_release(&values->published);
    tl_intern_release(&values->warned);
    tl_callers_release(&values->callers);
}

void tl_wanted_post(const struct tl_wanted_values *values, const struct tl_arena_view *view) {
    TL_EACH (wanted, &values->wanted) view->arena->has_arguments |= !wanted->is_frame && !wanted->is_trigger;
}

void tl_wanted_match(struct tl_wanted_values *values, struct tl_module *module, const char *loaded_as) {
    tl_callers_release(&values->callers);
    TL_EACH (wanted, &values->wanted) {
        struct tl_matches matches = {0};
        tl_map_release(&wanted->matched);
        tl_filter_match(wanted->filter, module, loaded_as, false, &matches);
        TL_EACH (match, &matches) tl_map_set(&wanted->matched, match->function, IS_FUNCTION);
        matches.count = 0;
        tl_match_futures(wanted->filter, module, loaded_as, &matches);
        TL_EACH (match, &matches) tl_map_set(&wanted->matched, match->function, IS_FUTURE);
        TL_RELEASE(&matches);
    }
}

bool tl_wanted_concerns(const struct tl_wanted_values *values, uint32_t function) {
    TL_EACH (wanted, &values->wanted)
        if (tl_map_get(&wanted->matched, function)) return true;
    return false;
}

struct publishing {
    struct tl_wanted_values *values;
    const struct tl_arena_view *view;
    const struct tl_call_layout *layout;
    uint32_t site;
};

/* Takes the text. Past the limit, the last warning counts the others. */
static void warn(struct tl_wanted_values *values, char *text) {
    size_t known = values->warned.count;
    if (values->is_full || tl_intern(&values->warned, tl_text_key(text)) <= known) {
        tl_free(text);
        return;
    }
    if (known >= MOST_WARNINGS) {
        tl_free(text);
        if (known > MOST_WARNINGS) tl_free(values->warnings.items[--values->warnings.count]);
        text = tl_format("%zu more warnings about values are left out; the report's table of values marks "
                         "each that is missing",
                         known + 1 - MOST_WARNINGS);
    }
    TL_PUSH(&values->warnings, text);
}

static void give_up(void *context, const char *what, const char *why) {
    const struct publishing *publishing = context;
    char *name = tl_function_name(publishing->layout->module, publishing->layout->function);
    warn(publishing->values, tl_format("cannot keep %s of %s: %s", what, name, why));
    tl_free(name);
}

static void doubt(void *context, const char *what, const char *likely_type) {
    const struct publishing *publishing = context;
    char *name = tl_function_name(publishing->layout->module, publishing->layout->function);
    warn(publishing->values, tl_format("the type of %s of %s is not known; give one, as in %s:%s", what, name,
                                       what, likely_type));
    tl_free(name);
}

static void add_recipe(void *context, const char *text, const struct tl_recipe *recipe) {
    const struct publishing *publishing = context;
    struct tl_argument_table *table = tl_arena_need(publishing->view, TL_PIECE_ARGUMENTS);
    uint32_t *count = &publishing->values->kept_count;
    /* A value that is asked for twice is kept once, or readers would take the second for another call's. */
    struct tl_key key = {{publishing->site, recipe->form, recipe->type, recipe->is_result},
                         {tl_key_text(text)}};
    if (tl_intern_get(&publishing->values->published, key)) return;
    tl_intern_set(&publishing->values->published, key, 1);
    struct tl_shared_site shared = {.kind = TICKLINE_SITE_VALUE,
                                    .status = TICKLINE_ON,
                                    .name_size = (uint16_t)strnlen(text, TL_MAX_SITE_TEXT)};
    uint32_t label = *count < TL_MAX_ARGUMENTS ? tl_shared_site_add(publishing->view, &shared, text, "") : 0;
    if (!label) {
        char *name = tl_function_name(publishing->layout->module, publishing->layout->function);
        if (!publishing->values->is_full)
            TL_PUSH(&publishing->values->warnings,
                    tl_format("cannot keep %s of %s, or any later value: at most 16,384 values can be kept",
                              text, name));
        publishing->values->is_full = true;
        tl_free(name);
        return;
    }
    table->items[*count] =
        (struct tl_kept_argument){.site = publishing->site, .label = label, .recipe = *recipe};
    _Atomic uint32_t *link = &table->buckets[publishing->site % TL_ARGUMENT_BUCKETS];
    for (uint32_t place = 0, next = *link; next > place && next <= *count; next = *link)
        link = &table->items[(place = next) - 1].next;
    *link = ++*count;
}

/* Whoever asks for both arg0 and arg0:str means the address by the first. */
static struct tl_expression settle_type(const struct tl_wanted_values *values, uint32_t function,
                                        struct tl_expression own) {
    TL_EACH (wanted, &values->wanted) {
        const struct tl_expression *other = &wanted->expression;
        if (own.root == TL_ROOT_INTEGER && !own.has_type && other->has_type &&
            other->type == TL_VALUE_STRING && !strcmp(own.text, other->text) &&
            tl_map_get(&wanted->matched, function)) {
            own.has_type = true;
            own.type = TL_VALUE_POINTER;
        }
    }
    return own;
}

void tl_wanted_publish(struct tl_wanted_values *values, const struct tl_arena_view *view,
                       struct tl_module *module, uint32_t function, uint32_t site) {
    /* A frame or a trigger needs no DWARF, which is slow to read. */
    struct tl_call_layout layout = {module, .function = &tl_module_functions(module)->items[function]};
    struct publishing publishing = {values, view, &layout, site};
    struct tl_recipe_sink sink = {&publishing, add_recipe, give_up, doubt};
    TL_EACH (wanted, &values->wanted) {
        if (!tl_map_get(&wanted->matched, function)) continue;
        if (wanted->is_frame || wanted->is_trigger) {
            add_recipe(&publishing, "frame", &(struct tl_recipe){.form = TL_FORM_MARK});
        } else if (!values->is_full) {
            if (!layout.actual)
                tl_layout_read(&layout, module, layout.function,
                               tl_map_get(&wanted->matched, function) == IS_FUTURE);
            struct tl_expression expression = settle_type(values, function, wanted->expression);
            tl_make_recipes(&layout, &values->callers, &expression, &sink);
        }
    }
    tl_layout_release(&layout);
}
