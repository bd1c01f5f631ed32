#include "code/arguments/expression.h"

#include "core/base/memory.h"
#include "core/base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INDEX = 63 };

struct parser {
    const char *at;
    struct tl_expression *expression;
};

static size_t name_length(const char *text) {
    size_t length = 0;
    while (text[length] == '_' || (length ? isalnum : isalpha)((unsigned char)text[length])) length++;
    return length;
}

static bool is_numbered(const char *word, size_t length, const char *stem) {
    size_t digits = length - strlen(stem);
    return length > strlen(stem) && tl_starts_with(word, stem) &&
           strspn(word + strlen(stem), "0123456789") == digits;
}

/* Of "#2", which ends the name of a pack's member, or of "[2]"; 0 if neither is there. */
static size_t index_length(const char *text, char opening) {
    size_t digits = *text == opening ? strspn(text + 1, "0123456789") : 0;
    if (!digits || opening == '#') return digits + !!digits;
    return text[1 + digits] == ']' ? digits + 2 : 0;
}

static const char *parse_path(struct parser *parser, size_t length) {
    const char *start = parser->at;
    parser->expression->is_result = length == strlen("ret") && tl_starts_with(start, "ret");
    for (;; length = name_length(parser->at)) {
        if (!length) return "expected the name of a field";
        do parser->at += length;
        while ((length = index_length(parser->at, '[')));
        if (*parser->at != '.' && !tl_starts_with(parser->at, "->")) break;
        parser->at += *parser->at == '.' ? 1 : 2;
    }
    parser->expression->path = tl_strndup(start, (size_t)(parser->at - start));
    return NULL;
}

static const char *parse_root(struct parser *parser) {
    const char *word = parser->at;
    size_t length = name_length(word);
    length += index_length(word + length, '#');
    if (!length) return "expected arg0, farg0, ret, a parameter's name or [";
    if (!is_numbered(word, length, "arg") && !is_numbered(word, length, "farg"))
        return parse_path(parser, length);
    unsigned long index = strtoul(word + strcspn(word, "0123456789"), NULL, 10);
    if (index > MAX_INDEX) return "arguments are numbered from 0 to 63";
    parser->expression->root = *word == 'f' ? TL_ROOT_REAL : TL_ROOT_INTEGER;
    parser->expression->index = (unsigned)index;
    parser->at += length;
    return NULL;
}

static const char *parse_load(struct parser *parser) {
    long offset = 0;
    if (*parser->at == '+' || *parser->at == '-') {
        bool is_negative = *parser->at++ == '-';
        if (!isdigit((unsigned char)*parser->at)) return "expected an offset in bytes";
        char *end = NULL;
        offset = strtol(parser->at, &end, tl_starts_with(parser->at, "0x") ? 16 : 10);
        if (offset > INT32_MAX) return "the offset is too large";
        offset = is_negative ? -offset : offset;
        parser->at = end;
    }
    if (*parser->at != ']') return "expected ]";
    parser->at++;
    parser->expression->offsets[parser->expression->load_count++] = (int32_t)offset;
    return NULL;
}

static const char *parse_type(struct parser *parser) {
    static const struct {
        const char *name;
        enum tl_value_type type;
    } types[] = {{"i8", TL_VALUE_I8},      {"u8", TL_VALUE_U8},       {"i16", TL_VALUE_I16},
                 {"u16", TL_VALUE_U16},    {"i32", TL_VALUE_I32},     {"u32", TL_VALUE_U32},
                 {"i64", TL_VALUE_I64},    {"u64", TL_VALUE_U64},     {"f32", TL_VALUE_FLOAT},
                 {"f64", TL_VALUE_DOUBLE}, {"hex", TL_VALUE_POINTER}, {"str", TL_VALUE_STRING}};
    for (size_t i = 0; i < TL_COUNT(types); i++) {
        if (strcmp(parser->at, types[i].name) != 0) continue;
        parser->expression->type = types[i].type;
        parser->expression->has_type = true;
        return NULL;
    }
    return "expected a type: i8 to u64, hex, f32, f64 or str";
}

static const char *parse_value(struct parser *parser) {
    struct tl_expression *expression = parser->expression;
    const char *start = parser->at;
    size_t loads = strspn(start, "[");
    parser->at += TL_MIN(loads, TL_MAX_LOADS);
    if (loads > TL_MAX_LOADS) return "more than 8 loads";
    const char *fault = parse_root(parser);
    while (!fault && loads--) fault = parse_load(parser);
    if (fault) return fault;
    expression->text = tl_strndup(start, (size_t)(parser->at - start));
    if (!*parser->at) return NULL;
    if (*parser->at != ':') return "expected the end, or : and a type";
    parser->at++;
    return parse_type(parser);
}

const char *tl_expression_parse(const char *text, struct tl_expression *expression, size_t *fault_at) {
    *expression = (struct tl_expression){0};
    const char *sign = strrchr(text, '@');
    *fault_at = sign ? 0 : strlen(text);
    if (!sign) return "expected @ and the value to keep";
    if (sign == text) return "expected a function before the @";
    expression->function = tl_strndup(text, (size_t)(sign - text));
    struct parser parser = {sign + 1, expression};
    const char *fault = parse_value(&parser);
    *fault_at = (size_t)(parser.at - text);
    return fault;
}

void tl_expression_release(struct tl_expression *expression) {
    tl_free(expression->function);
    tl_free(expression->text);
    tl_free(expression->path);
}
