#include "output/text/site_names.h"

#include "core/base/text.h"
#include "reader/analysis/combined/remarks.h"

#include <inttypes.h>

/* The ways to name a site, from the least exact to the most. The first that gives a unique name is used. */
enum form { PLAIN, WITH_SIGNATURE, WITH_SOURCE, WITH_MODULE, WITH_ADDRESS };

static char *spell(const struct tl_capture *capture, uint32_t id, enum form form) {
    const struct tl_site *site = tl_capture_site(capture, id);
    const char *module = tl_capture_module(capture, site->module)->name;
    if (form == WITH_SIGNATURE && strstr(site->symbol, site->name)) return tl_strdup(site->symbol);
    if (form == WITH_SOURCE && *site->file)
        return tl_format("%s (%s:%u)", site->name, tl_basename(site->file), site->line);
    if (form == WITH_MODULE && *module) return tl_format("%s (%s)", site->name, module);
    if (form == WITH_ADDRESS && site->address)
        return tl_format("%s (%s+0x%" PRIx64 ")", site->name, module, site->address);
    return form == WITH_ADDRESS ? tl_format("%s (#%u)", site->name, id) : tl_strdup(site->name);
}

static struct tl_key key_of(const char *name, enum form form) {
    return (struct tl_key){{form}, {tl_key_text(name)}};
}

void tl_site_names_add(struct tl_site_names *names, uint32_t site) {
    if (tl_map_get(&names->added, site)) return;
    tl_map_set(&names->added, site, 1);
    for (enum form form = PLAIN; form < WITH_ADDRESS; form++) {
        char *name = spell(names->capture, site, form);
        tl_intern_set(&names->uses, key_of(name, form), tl_intern_get(&names->uses, key_of(name, form)) + 1);
        tl_free(name);
    }
}

char *tl_site_name(const struct tl_site_names *names, uint32_t site) {
    for (enum form form = PLAIN; form < WITH_ADDRESS; form++) {
        char *name = spell(names->capture, site, form);
        if (tl_intern_get(&names->uses, key_of(name, form)) <= 1) return name;
        tl_free(name);
    }
    return spell(names->capture, site, WITH_ADDRESS);
}

void tl_site_names_release(struct tl_site_names *names) {
    tl_map_release(&names->added);
    tl_intern_release(&names->uses);
}

void tl_json_write_site(struct tl_json *json, const struct tl_capture *capture, uint32_t id) {
    static const char *const kinds[] = {"unknown", "hook", "zone", "method", "mark"};
    const struct tl_site *site = tl_capture_site(capture, id);
    tl_json_text(json, "name", site->name);
    tl_json_text(json, "kind", kinds[site->kind < TL_COUNT(kinds) ? site->kind : 0]);
    tl_json_text(json, "module", tl_capture_module(capture, site->module)->name);
    if (*site->symbol) tl_json_text(json, "symbol", site->symbol);
    tl_remarks twins = tl_site_twins(capture, id);
    tl_json_texts(json, "shares_code_with", twins.items, twins.count);
    TL_RELEASE(&twins);
    if (site->colour) tl_json_count(json, "colour", site->colour);
    if (!*site->file) return;
    tl_json_text(json, "file", site->file);
    tl_json_count(json, "line", site->line);
}
