/* Names sites, such as hooked functions and zones, for people. Sites of the same name get a signature, source
 * line, module or address that tells them apart. */
#ifndef TL_OUTPUT_TEXT_SITE_NAMES_H
#define TL_OUTPUT_TEXT_SITE_NAMES_H

#include "core/base/intern.h"
#include "core/base/map.h"
#include "core/capture/capture.h"
#include "output/text/json.h"

/* Set `capture`, and zero the rest. */
struct tl_site_names {
    const struct tl_capture *capture;
    struct tl_map added;
    struct tl_intern uses;
};

/* Add every site that is shown before asking for a name. */
void tl_site_names_add(struct tl_site_names *names, uint32_t site);
/* Free with tl_free. */
char *tl_site_name(const struct tl_site_names *names, uint32_t site);
void tl_site_names_release(struct tl_site_names *names);

/* Writes "name", "kind" and "module", and where they are known "symbol", "colour", "file" and "line". */
void tl_json_write_site(struct tl_json *json, const struct tl_capture *capture, uint32_t site);

#endif
