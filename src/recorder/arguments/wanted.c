#include "recorder/arguments/wanted.h"

#include "base/text.h"
#include "format/tick/events.h"
#include "ring/reader.h"
#include "ring/sites.h"
#include "symbols/parameters.h"

#include <errno.h>
#include <string.h>
#include <tickline/api.h>

enum { MOST_WARNINGS = 20 };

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
}

void tl_wanted_post(const struct tl_wanted_values *values, const struct tl_arena_view *view) {
    TL_EACH (wanted, &values->wanted) view->arena->has_arguments |= !wanted->is_frame && !wanted->is_trigger;
}

void tl_wanted_match(struct tl_wanted_values *values, struct tl_module *module, const char *loaded_as) {
    TL_EACH (wanted, &values->wanted) {
        struct tl_matches matches = {0};
        tl_map_release(&wanted->matched);
        tl_filter_match(wanted->filter, module, loaded_as, false, &matches);
        TL_EACH (match, &matches) tl_map_set(&wanted->matched, match->function, 1);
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
    struct tl_module *module;
    const struct tl_function *function;
    uint32_t site;
};

static void give_up(const struct publishing *publishing, const char *what, const char *why) {
    if (publishing->values->warnings.count == MOST_WARNINGS) return;
    char *name = tl_function_name(publishing->module, publishing->function);
    TL_PUSH(&publishing->values->warnings, tl_format("cannot keep %s of %s: %s", what, name, why));
    tl_free(name);
}

static void add_recipe(const struct publishing *publishing, const char *text,
                       const struct tl_recipe *recipe) {
    struct tl_argument_table *table = tl_arena_need(publishing->view, TL_PIECE_ARGUMENTS);
    uint32_t *count = &publishing->values->kept_count;
    /* A value that is asked for twice is kept once, or readers would take the second for another call's. */
    struct tl_key key = {{publishing->site, recipe->origin, recipe->type}, {tl_key_text(text)}};
    if (tl_intern_get(&publishing->values->published, key)) return;
    tl_intern_set(&publishing->values->published, key, 1);
    struct tl_shared_site shared = {.kind = TICKLINE_SITE_VALUE,
                                    .status = TICKLINE_ON,
                                    .name_size = (uint16_t)strnlen(text, TL_MAX_SITE_TEXT)};
    uint32_t label = *count < TL_MAX_ARGUMENTS ? tl_shared_site_add(publishing->view, &shared, text, "") : 0;
    if (!label) {
        give_up(publishing, text, "at most 16,384 values can be kept");
        return;
    }
    table->items[*count] =
        (struct tl_kept_argument){.site = publishing->site, .label = label, .recipe = *recipe};
    _Atomic uint32_t *link = &table->buckets[publishing->site % TL_ARGUMENT_BUCKETS];
    for (uint32_t place = 0, next = *link; next > place && next <= *count; next = *link)
        link = &table->items[(place = next) - 1].next;
    *link = ++*count;
}

static void add_parameter(void *context, const char *name) {
    const struct publishing *publishing = context;
    struct tl_recipe recipe;
    struct tl_error error;
    int result = tl_parameter_recipe(publishing->module, publishing->function, name, true, &recipe, &error);
    if (!result) add_recipe(publishing, name, &recipe);
    if (result && result != -EDOM) give_up(publishing, name, error.message);
}

/* The user's own loads and type come after the path. */
static int extend(struct tl_recipe *recipe, const struct tl_expression *expression, struct tl_error *error) {
    const struct tl_recipe *own = &expression->recipe;
    if (recipe->load_count + own->load_count > TL_MAX_LOADS)
        return TL_FAIL(error, E2BIG, "it takes more than 8 loads");
    for (unsigned i = 0; i < own->load_count; i++) {
        recipe->offsets[recipe->load_count++] = own->offsets[i] + recipe->addend;
        recipe->addend = 0;
    }
    if (expression->has_type || own->load_count) recipe->type = own->type;
    return 0;
}

static void add_expression(const struct publishing *publishing, const struct tl_expression *expression) {
    struct tl_recipe recipe = expression->recipe;
    struct tl_error error = {
        "the compiler has made a copy of it that may take other arguments, whose calls lack the "
        "value; name the parameter instead"};
    bool failed = recipe.origin < TL_FROM_RESULT && tl_function_is_clone(publishing->function);
    bool wants_text = !recipe.load_count && (!expression->has_type || recipe.type == TL_VALUE_STRING);
    if (expression->path)
        failed = tl_parameter_recipe(publishing->module, publishing->function, expression->path, wants_text,
                                     &recipe, &error) ||
                 extend(&recipe, expression, &error);
    if (failed)
        give_up(publishing, expression->text, error.message);
    else
        add_recipe(publishing, expression->text, &recipe);
}

void tl_wanted_publish(struct tl_wanted_values *values, const struct tl_arena_view *view,
                       struct tl_module *module, uint32_t function, uint32_t site) {
    struct publishing publishing = {values, view, module, &tl_module_functions(module)->items[function],
                                    site};
    TL_EACH (wanted, &values->wanted) {
        if (!tl_map_get(&wanted->matched, function)) continue;
        bool is_result = wanted->expression.recipe.origin >= TL_FROM_RESULT;
        if (wanted->is_frame || wanted->is_trigger || (publishing.function->is_part && !is_result))
            add_recipe(&publishing, "frame", &(struct tl_recipe){.origin = TL_FROM_NOWHERE});
        else if (wanted->expression.text)
            add_expression(&publishing, &wanted->expression);
        else if (!tl_each_parameter(module, publishing.function, add_parameter, &publishing))
            give_up(&publishing, "the arguments", "it has no debug information; build with -g, or use --arg");
    }
}
