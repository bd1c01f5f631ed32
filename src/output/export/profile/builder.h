/* Grows a profile's paths and samples within their limits. Past the limits a call loses callers or its
 * thread, but never its name or its weight. */
#ifndef TL_OUTPUT_EXPORT_PROFILE_BUILDER_H
#define TL_OUTPUT_EXPORT_PROFILE_BUILDER_H

#include "core/base/intern.h"
#include "output/export/profile.h"

struct tl_profile_builder {
    struct tl_profile *profile;
    /* These are indexed by id, and an entry is 0 until it is first needed. */
    TL_ARRAY(uint32_t) place_of_site, place_of_frame, path_of_stack;
    TL_ARRAY(uint32_t) latest_sample; /* by path: 1 more than an index */
    TL_ARRAY(uint32_t) links;
    struct tl_intern samples;
    bool too_deep, too_many_samples;
};

/* Starts `profile` afresh. */
struct tl_profile_builder tl_profile_begin(struct tl_profile *profile, const struct tl_capture *capture);
/* Releases the builder, and warns of the limits that were reached. */
void tl_profile_end(struct tl_profile_builder *builder);

/* The path that goes on from `caller`, which is 0 for none. */
uint32_t tl_profile_path_of_site(struct tl_profile_builder *builder, uint32_t caller, uint32_t site);
/* `stack` may also be 0 or TL_STACK_UNSAMPLED. */
uint32_t tl_profile_path_of_stack(struct tl_profile_builder *builder, uint32_t stack);

/* Finds or adds that sample, and returns its values for the caller to add to. They last until the next
 * call. */
uint64_t *tl_profile_values(struct tl_profile_builder *builder, uint32_t path, uint32_t process,
                            uint32_t thread, enum tl_profile_state state);

#endif
