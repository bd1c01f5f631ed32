#include "code/symbols/glob.h"

#include "code/symbols/plain_name.h"
#include "code/symbols/private.h"
#include "core/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>

/* Whether a character that fnmatch would act on is just C++: operator*, operator[], f<char*>. */
static bool is_literal(const char *name, const char *at) {
    if (*at == '[') return at[1] == ']';
    if (*at != '*') return false;
    if (tl_follows_word(name, at, "operator") || tl_follows_word(name, at, "operator->")) return true;
    const char *before = at, *after = at + strspn(at, "*");
    while (before > name && before[-1] == '*') before--;
    return (*after == '>' || *after == ',') && before > name && tl_is_word_character(before[-1]);
}

static char *escape_literals(const char *name) {
    char *escaped = tl_alloc(strlen(name) + 1, 2), *out = escaped;
    bool has_wildcard = false;
    for (const char *at = name; *at; *out++ = *at++) {
        if (is_literal(name, at))
            *out++ = '\\';
        else if (strchr("*?[\\", *at))
            has_wildcard = true;
    }
    if (has_wildcard) return escaped;
    tl_free(escaped);
    return NULL;
}

/* Whether a demangler may write this without the symbol spelling it out. */
static bool may_be_implied(const char *word) {
    static const char vocabulary[] =
        "std allocator basic_string basic_istream basic_ostream basic_iostream char_traits operator new "
        "delete "
        "co_await anonymous namespace lambda unnamed type auto void bool signed unsigned short int long "
        "float "
        "double wchar_t char8_t char16_t char32_t __int128 __float128 _Float16 _Complex __vector decltype "
        "nullptr const volatile restrict noexcept true false sizeof non virtual covariant return thunk to "
        "TLS "
        "init wrapper function for transaction clone default arg parm closure shim vtable as dyn mut fn "
        "unsafe "
        "extern str isize usize i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64";
    return isdigit((unsigned char)word[0]) || strstr(vocabulary, word);
}

/* The longest word that a mangled name must hold too. Searching for it spares nearly all demangling. */
static char *find_needle(const char *name) {
    char *best = tl_strdup("");
    for (const char *at = name; *at && *at != '[';) {
        size_t length = 0;
        while (tl_is_word_character(at[length])) length++;
        char *word = tl_strndup(at, length);
        bool is_better = length > strlen(best) && !may_be_implied(word);
        tl_free(is_better ? best : word);
        if (is_better) best = word;
        at += length ? length : 1;
    }
    return best;
}

static const char *find_separator(const char *text) {
    for (const char *at = text; (at = strchr(at, '!')); at++)
        if (!tl_follows_word(text, at, "operator") && (at == text || at[-1] != '[')) return at;
    return NULL;
}

static void parse_address(struct tl_glob *glob) {
    const char *plus = strstr(glob->name, "+0x");
    if (!plus || !isxdigit((unsigned char)plus[3])) return;
    char *end;
    glob->address = strtoull(plus + 1, &end, 16);
    if (!*end) glob->address_module = tl_strndup(glob->name, (size_t)(plus - glob->name));
}

int tl_glob_parse(struct tl_glob *glob, const char *text, struct tl_error *error) {
    const char *separator = find_separator(text), *name = separator ? separator + 1 : text;
    if (!*text) return TL_FAIL(error, EINVAL, "a pattern is empty; write [MODULE!]GLOB");
    if (separator == text)
        return TL_FAIL(error, EINVAL, "pattern '%s' has no module before its '!'; -x leaves functions out",
                       text);
    const char *bracket = strrchr(text, '[');
    if (bracket && !strchr(bracket, ']') && (bracket == text || bracket[-1] != '\\'))
        return TL_FAIL(error, EINVAL, "pattern '%s' has a '[' with no ']'", text);
    *glob = (struct tl_glob){.text = tl_strdup(text), .name = tl_strdup(*name ? name : "*")};
    if (separator) glob->module = tl_strndup(text, (size_t)(separator - text));
    glob->escaped = escape_literals(glob->name);
    glob->needle = find_needle(glob->name);
    parse_address(glob);
    return 0;
}

void tl_glob_release(struct tl_glob *glob) {
    tl_free(glob->text);
    tl_free(glob->module);
    tl_free(glob->name);
    tl_free(glob->escaped);
    tl_free(glob->needle);
    tl_free(glob->address_module);
}

/* libfoo.so.1.2 also answers to libfoo.so.1, libfoo.so and libfoo. */
static bool names_file(const char *pattern, const char *path) {
    char *name = tl_strdup(strchr(pattern, '/') ? path : tl_basename(path));
    char *ending = strstr(name + (tl_basename(name) - name), ".so");
    bool found = !fnmatch(pattern, name, 0);
    for (char *dot; !found && ending && (dot = strrchr(ending, '.'));) {
        *dot = '\0';
        found = !fnmatch(pattern, name, 0);
    }
    tl_free(name);
    return found;
}

static bool names_module(const char *pattern, const struct tl_module *module, const char *loaded_as) {
    return !pattern || names_file(pattern, module->name) || names_file(pattern, module->path) ||
           (loaded_as && names_file(pattern, loaded_as));
}

bool tl_glob_allows_module(const struct tl_glob *glob, const struct tl_module *module,
                           const char *loaded_as) {
    return names_module(glob->module, module, loaded_as) &&
           names_module(glob->address_module, module, loaded_as);
}

enum tl_glob_result tl_glob_match(const struct tl_glob *glob, const char *name) {
    if (!strcmp(glob->name, name)) return TL_GLOB_EXACT;
    return glob->escaped && !fnmatch(glob->escaped, name, 0) ? TL_GLOB_WILDCARD : TL_GLOB_MISS;
}

enum tl_glob_result tl_glob_match_source(const struct tl_glob *glob, const char *symbol) {
    char *name = tl_strndup(symbol, tl_symbol_stem(symbol));
    enum tl_glob_result result = tl_glob_match(glob, name);
    tl_free(name);
    if (result || !tl_symbol_is_mangled(symbol)) return result;
    name = tl_symbol_name(symbol);
    result = tl_glob_match(glob, name);
    if (!result && strchr(name, '<')) {
        char *plain = tl_plain_name(name);
        result = tl_glob_match(glob, plain);
        tl_free(plain);
    }
    tl_free(name);
    return result;
}

bool tl_glob_reaches_nameless(const struct tl_glob *glob) {
    const char *plus = strrchr(glob->name, '+');
    if (plus) return glob->escaped && (plus[1] == '0' || plus[1] == '*');
    return !glob->name[strspn(glob->name, "*")];
}
