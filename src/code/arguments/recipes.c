#include "code/arguments/recipes.h"

#include "code/arguments/convention.h"
#include "code/arguments/value.h"
#include "code/symbols/nearest.h"
#include "core/base/text.h"

#include <dwarf.h>
#include <string.h>

enum { MOST_FIELDS = 16, MOST_ELEMENTS = 8 };

struct maker {
    const struct tl_call_layout *layout;
    struct tl_callers *callers;
    const struct tl_expression *expression;
    const struct tl_recipe_sink *sink;
    const char *why_lost; /* the reason for a value whose place is not known */
    unsigned fields;      /* that the parameter in hand has given */
};

static void give_up(const struct maker *maker, const char *name, const char *reason) {
    maker->sink->give_up(maker->sink->context, name, reason);
}

static void miss(const struct maker *maker, const char *name, const char *reason) {
    struct tl_recipe recipe = {.form = TL_FORM_MISSING, .is_result = maker->expression->is_result};
    maker->sink->keep(maker->sink->context, name, &recipe);
    give_up(maker, name, reason);
}

static void keep(const struct maker *maker, const char *name, struct tl_recipe recipe) {
    recipe.is_result = maker->expression->is_result;
    if (recipe.form == TL_FORM_MISSING)
        miss(maker, name, maker->why_lost);
    else
        maker->sink->keep(maker->sink->context, name, &recipe);
}

/* NULL if it can be kept, whole or by its parts. */
static const char *fault_of_type(struct tl_value value) {
    struct tl_type type = value.type;
    if (type.kind == TL_TYPE_UNKNOWN && !tl_type_is_text(type, &(struct tl_text_layout){0}))
        return "the function's file does not define its type";
    if (type.kind == TL_TYPE_OPAQUE || (type.kind == TL_TYPE_REAL && type.size < sizeof(float)))
        return "its type cannot be shown";
    if (tl_value_is_whole(value)) return NULL;
    if (type.kind == TL_TYPE_UNION) return "it is a union; name one of its members with --arg";
    if (type.kind == TL_TYPE_VARIANT) return "it is an enum with data";
    if (type.kind == TL_TYPE_ARRAY && (!type.size || type.size > MOST_ELEMENTS * tl_type_within(type).size))
        return "it is a long array; name an element with --arg";
    return NULL;
}

/* The fields of bases and of anonymous members are named as fields of `owner`, as in the source. */
static char *name_part(const char *name, struct tl_value owner, struct tl_value whole,
                       const struct tl_type_part *part) {
    if (whole.type.kind == TL_TYPE_ARRAY || whole.type.kind == TL_TYPE_VECTOR)
        return tl_format("%s[%llu]", name, (unsigned long long)part->index - 1);
    if (!part->name) return NULL;
    struct tl_type_part found;
    bool is_hidden = tl_find_field(owner.type, (struct tl_bytes){part->name, strlen(part->name)}, &found) &&
                     owner.bit_offset + found.bit_offset != whole.bit_offset + part->bit_offset;
    return tl_format("%s.%s%s%s", name, is_hidden ? tl_die_name(&whole.type.die) : "", is_hidden ? "::" : "",
                     part->name);
}

static void keep_typed(struct maker *maker, const char *name, struct tl_value value, unsigned nesting);

static void keep_parts(struct maker *maker, const char *name, struct tl_value owner, struct tl_value whole,
                       unsigned nesting, bool is_shared) {
    is_shared |= whole.type.kind == TL_TYPE_UNION;
    for (struct tl_type_part part = {0}; maker->fields <= MOST_FIELDS && tl_next_part(whole.type, &part);) {
        if ((part.is_virtual && !part.is_base) ||
            (tl_type_is_empty(part.type) && part.type.kind != TL_TYPE_ARRAY))
            continue;
        struct tl_value value = tl_value_part(whole, &part);
        char *own = name_part(name, owner, whole, &part);
        if (!own && (!nesting || !tl_type_has_parts(part.type)))
            own = tl_format("%s.%s", name, tl_die_name(&part.type.die));
        if (!own)
            keep_parts(maker, name, owner, value, nesting - 1, is_shared);
        else if (!is_shared)
            keep_typed(maker, own, value, nesting ? nesting - 1 : 0);
        else if (++maker->fields <= MOST_FIELDS)
            miss(maker, own, "it is in a union; name it with --arg");
        tl_free(own);
    }
}

static void keep_typed(struct maker *maker, const char *name, struct tl_value value, unsigned nesting) {
    const char *fault = nesting ? fault_of_type(value) : "it lies too deep";
    if (!fault && !tl_value_is_whole(value))
        keep_parts(maker, name, value, value, nesting, false);
    else if (++maker->fields > MOST_FIELDS)
        return;
    else if (fault)
        miss(maker, name, fault);
    else
        keep(maker, name, tl_value_recipe(value));
}

static bool is_anywhere(const struct tl_value_place *place) {
    TL_EACH (piece, place)
        if (piece->source.kind) return true;
    return false;
}

/* A structure is kept as its fields. */
static void keep_all_of(struct maker *maker, const char *name, struct tl_value value) {
    maker->fields = 0;
    if (!is_anywhere(value.place) && !tl_value_is_whole(value) && !fault_of_type(value))
        miss(maker, name, maker->why_lost);
    else
        keep_typed(maker, name, value, TL_MAX_TYPE_NESTING);
    if (maker->fields <= MOST_FIELDS) return;
    char *rest = tl_format("%s...", name);
    miss(maker, rest, "only the first 16 fields are kept; name others with --arg");
    tl_free(rest);
}

/* Applies the expression's brackets and type. `untyped` is the type for a word that has none. */
static void finish(struct maker *maker, const char *name, struct tl_value value, unsigned untyped) {
    const struct tl_expression *expression = maker->expression;
    for (unsigned i = 0; i < expression->load_count; i++) {
        struct tl_type from = value.type;
        value = tl_value_load(value, expression->offsets[i]);
        untyped = TL_RAW_WORD;
        if (!expression->has_type && from.kind == TL_TYPE_POINTER)
            tl_value_find_scalar(&value, tl_type_within(from), (uint64_t)(int64_t)expression->offsets[i]);
    }
    if (expression->has_type) {
        keep(maker, name, tl_value_recipe_as(value, expression->type));
    } else if (value.type.kind == TL_TYPE_VOID) {
        keep(maker, name, tl_value_recipe_as(value, untyped));
        if (untyped >= TL_RAW_WORD)
            maker->sink->doubt(maker->sink->context, name, untyped == TL_RAW_REAL ? "f64" : "i32");
    } else if (value.place && (!expression->path || !strpbrk(expression->path, ".-["))) {
        keep_all_of(maker, name, value);
    } else if (tl_value_is_whole(value)) {
        maker->fields = 0;
        keep_typed(maker, name, value, 1);
    } else {
        give_up(maker, name, "it is no number, pointer or string; name a field or an element");
    }
}

static void finish_word(struct maker *maker, struct tl_byte source, unsigned untyped) {
    struct tl_piece piece = {0, TL_WORD, source};
    finish(maker, maker->expression->text, (struct tl_value){.place = &(struct tl_value_place){&piece, 1, 1}},
           untyped);
}

static void finish_path(struct maker *maker, const char *name, struct tl_value value, const char *fields) {
    struct tl_error error;
    if (tl_value_follow(&value, fields, &error))
        give_up(maker, name, error.message);
    else
        finish(maker, name, value, TL_RAW_WORD);
}

static struct tl_value parameter_value(struct maker *maker, size_t index) {
    const struct tl_call_layout *layout = maker->layout;
    struct tl_parameter *parameter = &layout->signature.parameters.items[index];
    bool is_described = parameter->has_die && dwarf_hasattr(&parameter->die, DW_AT_location);
    maker->why_lost = tl_function_is_continuation(layout->function)
                          ? "some calls may enter a part that comes after the function's beginning"
                      : is_described ? "its debug information does not say where it is on entry"
                                     : "the compiler has optimised it away";
    return (struct tl_value){parameter->type, .place = &layout->actual[index]};
}

static void keep_parameters(struct maker *maker) {
    const struct tl_signature *signature = &maker->layout->signature;
    if (!maker->layout->has_dwarf) {
        miss(maker, "the arguments", maker->layout->no_dwarf);
        return;
    }
    for (size_t i = 0; i < signature->parameters.count; i++)
        keep_all_of(maker, signature->parameters.items[i].name, parameter_value(maker, i));
    if (!signature->parameters.count) keep(maker, "no arguments", (struct tl_recipe){.form = TL_FORM_MARK});
    if (signature->is_incomplete) miss(maker, "an unused parameter", "its debug information leaves that out");
    if (signature->is_variadic && !(signature->is_old_style && !signature->parameters.count))
        miss(maker, "...", "variable arguments have no names or types; use --arg with arg1:i32 and so on");
}

/* The name of a pack stands for all its members. */
static void keep_named(struct maker *maker) {
    const struct tl_expression *expression = maker->expression;
    const struct tl_signature *signature = &maker->layout->signature;
    size_t length = strcspn(expression->path, ".-[");
    char *name = tl_strndup(expression->path, length);
    size_t brackets = expression->load_count;
    struct tl_nearest nearest = {.wanted = name};
    bool found = false;
    for (size_t i = 0; i < signature->parameters.count; i++) {
        const char *own = signature->parameters.items[i].name;
        tl_nearest_offer(&nearest, own);
        /* Clang does not mark a pack, so one with a sole member has no number. */
        bool is_sole = tl_starts_with(name, own) && !strcmp(name + strlen(own), "#0");
        if (!is_sole && (!tl_starts_with(own, name) || (own[length] && own[length] != '#'))) continue;
        char *text = tl_format("%.*s%s%s", (int)brackets, expression->text, is_sole ? name : own,
                               expression->text + brackets + length);
        finish_path(maker, text, parameter_value(maker, i), expression->path + length);
        tl_free(text);
        found = true;
    }
    char *hint = tl_nearest_finish(&nearest);
    char *reason = tl_format("it has no parameter %s%s", name, hint);
    if (!found) give_up(maker, expression->text, maker->layout->has_dwarf ? reason : maker->layout->no_dwarf);
    tl_free(reason);
    tl_free(hint);
    tl_free(name);
}

static void keep_result(struct maker *maker) {
    const struct tl_expression *expression = maker->expression;
    const struct tl_call_layout *layout = maker->layout;
    struct tl_type type = layout->signature.result;
    const char *fields = expression->path + strlen("ret");
    bool is_real = expression->has_type && !expression->load_count &&
                   (expression->type == TL_VALUE_FLOAT || expression->type == TL_VALUE_DOUBLE);
    /* With a type or brackets, it is the register that is meant, unless that holds a number or a string. */
    bool is_plain = layout->result.count && tl_value_is_whole((struct tl_value){.type = type});
    bool is_raw = !layout->has_dwarf || (!is_plain && (expression->has_type || expression->load_count));
    maker->why_lost = "it is returned in a way that probes cannot read";
    if (layout->is_future)
        miss(maker, expression->text, maker->why_lost);
    else if (*fields && !layout->has_dwarf)
        give_up(maker, expression->text, maker->layout->no_dwarf);
    else if (!is_raw && type.kind == TL_TYPE_VOID)
        give_up(maker, expression->text, "it returns nothing");
    else if (!tl_layout_has_result(layout, maker->callers))
        miss(maker, expression->text,
             "the compiler may have optimised it away, since no caller is seen to use it");
    else if (is_raw && !*fields)
        finish_word(maker, tl_in_register(is_real ? TL_FIRST_VECTOR : tl_convention.result), TL_RAW_WORD);
    else
        finish_path(maker, expression->text, (struct tl_value){type, .place = &layout->result}, fields);
}

/* The parameter that `places` have in a word, and the piece of it there; false if none. */
static bool find_in_word(const struct tl_call_layout *layout, const struct tl_value_place *places,
                         struct tl_byte word, size_t *index, struct tl_piece *found) {
    for (*index = 0; *index < layout->signature.parameters.count; ++*index)
        TL_EACH (piece, &places[*index]) {
            struct tl_byte start = piece->source;
            uint64_t distance = start.is_loaded ? 0 : (uint64_t)word.at - (uint64_t)start.at;
            start.is_loaded = false;
            start.offset = 0;
            if (distance >= piece->size || !tl_same_byte(tl_byte_after(start, distance), word)) continue;
            *found = (struct tl_piece){piece->offset + distance, piece->size - distance, piece->source};
            return true;
        }
    return false;
}

/* Keeps the word of a parameter that begins at `piece`, from wherever that really is. */
static void keep_word_of(struct maker *maker, size_t index, struct tl_piece piece, struct tl_byte word) {
    const struct tl_expression *expression = maker->expression;
    struct tl_value value = parameter_value(maker, index);
    struct tl_type whole = value.type;
    struct tl_parameter *parameter = &maker->layout->signature.parameters.items[index];
    struct tl_byte actual = tl_place_at(value.place, piece.offset).source;
    bool is_in_word = actual.kind ? tl_same_byte(actual, piece.source.is_loaded ? tl_behind(word) : word)
                                  : !maker->layout->signature.may_be_rewritten &&
                                        dwarf_hasattr(&parameter->die, DW_AT_location);
    value.bit_offset = 8 * piece.offset;
    uint64_t size = TL_MIN(piece.size, (uint64_t)TL_WORD);
    bool is_scalar = !piece.source.is_loaded && tl_value_find_scalar(&value, whole, piece.offset) &&
                     (value.type.size >= size || !tl_type_has_parts(whole));
    if (is_in_word && (expression->has_type || piece.source.is_loaded)) {
        finish_word(maker, word, TL_VALUE_POINTER);
    } else if (piece.source.is_loaded) {
        miss(maker, expression->text, maker->why_lost);
    } else if (is_scalar) {
        finish(maker, expression->text, value, TL_RAW_WORD);
    } else { /* several fields share the word */
        value.type = (struct tl_type){0};
        finish(maker, expression->text, value, size > 4 ? TL_VALUE_POINTER : TL_VALUE_U32);
    }
}

/* For a function that DWARF does not describe, its code may tell the width. */
static unsigned guess_type(const struct tl_call_layout *layout, struct tl_byte word, bool is_real) {
    static const unsigned types[2][3] = {{TL_RAW_WORD, TL_RAW_LOW_WORD, TL_VALUE_I64},
                                         {TL_RAW_REAL, TL_VALUE_FLOAT, TL_VALUE_DOUBLE}};
    return types[is_real][word.kind == TL_BYTE_REGISTER
                              ? tl_argument_width(layout->module, layout->function, word.register_)
                              : 0];
}

/* The number counts as the convention does, even where the optimiser has moved the parameter. */
static void keep_numbered(struct maker *maker) {
    const struct tl_expression *expression = maker->expression;
    const struct tl_call_layout *layout = maker->layout;
    bool is_real = expression->root == TL_ROOT_REAL;
    unsigned index = expression->index,
             registers = is_real ? TL_VECTOR_ARGUMENTS : tl_convention.integer_count;
    struct tl_byte word = index >= registers ? tl_on_stack((uint64_t)(index - registers) * TL_WORD)
                                             : tl_in_register(is_real ? TL_FIRST_VECTOR + index
                                                                      : tl_convention.integers[index]);
    /* LLVM leaves a function alone that reads its variable arguments, for which it saves the last register.
     */
    bool reads_rest = layout->signature.is_variadic &&
                      tl_argument_width(layout->module, layout->function,
                                        tl_convention.integers[tl_convention.integer_count - 1]);
    bool is_rewritten = layout->has_dwarf && layout->signature.may_be_rewritten && !reads_rest;
    bool is_result_address = layout->has_result_address && !is_real && !index;
    bool is_beyond = layout->is_all_conventional && !layout->signature.is_variadic && !is_result_address;
    size_t parameter = 0;
    struct tl_piece piece;
    maker->why_lost = "it takes too many loads";
    if (layout->is_future)
        miss(maker, expression->text,
             "an async fn has its arguments in its future; name the parameter instead");
    else if (tl_function_is_clone(layout->function) || tl_function_is_continuation(layout->function))
        miss(maker, expression->text,
             "the compiler has made a copy of it that may take other arguments, whose calls lack the value; "
             "name the parameter instead");
    else if (find_in_word(layout, layout->conventional, word, &parameter, &piece) ||
             (!is_rewritten && find_in_word(layout, layout->actual, word, &parameter, &piece)))
        keep_word_of(maker, parameter, piece, word);
    else if (is_beyond && (is_rewritten || !expression->has_type))
        give_up(maker, expression->text, "it has no such argument");
    else if (is_rewritten || (layout->signature.is_incomplete && !expression->has_type))
        miss(maker, expression->text,
             "the compiler may have changed its arguments; name the parameter instead");
    else
        finish_word(maker, word, is_result_address ? TL_VALUE_POINTER : guess_type(layout, word, is_real));
}

void tl_make_recipes(const struct tl_call_layout *layout, struct tl_callers *callers,
                     const struct tl_expression *expression, const struct tl_recipe_sink *sink) {
    struct maker maker = {layout, callers, expression, .sink = sink};
    if (!expression->text)
        keep_parameters(&maker);
    else if (expression->root != TL_ROOT_PATH)
        keep_numbered(&maker);
    else if (expression->is_result)
        keep_result(&maker);
    else
        keep_named(&maker);
}
