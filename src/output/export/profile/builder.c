#include "output/export/profile/builder.h"

#include "reader/analysis/stacks/stack_weights.h"

/* The first places are the stand-ins of stack_functions.h. This next one stands for callers that are left
 * out. */
enum { OMITTED = TL_FIRST_REAL_FUNCTION };

static uint32_t add_place(struct tl_profile *profile, const struct tl_stack_frame_record *frame) {
    struct tl_profile_place place = {tl_stack_function_for(&profile->functions, frame), *frame};
    TL_PUSH(&profile->places, place);
    return (uint32_t)profile->places.count - 1;
}

struct tl_profile_builder tl_profile_begin(struct tl_profile *profile, const struct tl_capture *capture) {
    *profile = (struct tl_profile){.capture = capture,
                                   .functions = tl_stack_functions_new(capture),
                                   .paths = tl_tree_new(TL_PROFILE_MAX_SAMPLES)};
    struct tl_stack_frame_record blank = {.function = "[callers left out]", .file = "", .symbol = ""};
    for (uint32_t i = 0; i < TL_FIRST_REAL_FUNCTION; i++)
        TL_PUSH(&profile->places, (struct tl_profile_place){i, blank});
    add_place(profile, &blank);
    return (struct tl_profile_builder){.profile = profile};
}

void tl_profile_end(struct tl_profile_builder *builder) {
    struct tl_profile *profile = builder->profile;
    if (builder->too_deep)
        tl_warn(&profile->warnings,
                "stacks are shortened to %d calls, with [callers left out] before the last",
                TL_PROFILE_MAX_DEPTH);
    if (profile->paths.overflowed)
        tl_warn(
            &profile->warnings,
            "there are over %d different stacks, and the rest are under [callers left out]; narrow the range",
            TL_PROFILE_MAX_SAMPLES);
    if (builder->too_many_samples)
        tl_warn(
            &profile->warnings,
            "there are over %d pairs of a stack and a thread, and the rest name no thread; narrow the range",
            TL_PROFILE_MAX_SAMPLES);
    TL_RELEASE(&builder->place_of_site);
    TL_RELEASE(&builder->place_of_frame);
    TL_RELEASE(&builder->path_of_stack);
    TL_RELEASE(&builder->latest_sample);
    TL_RELEASE(&builder->links);
    tl_intern_release(&builder->samples);
    tl_map_release(&profile->paths.children);
}

static uint32_t path_without_callers(struct tl_tree *paths, uint32_t place) {
    paths->limit = SIZE_MAX;
    uint32_t path = tl_tree_child(paths, tl_tree_child(paths, 0, OMITTED), place);
    paths->limit = TL_PROFILE_MAX_SAMPLES;
    return path;
}

static uint32_t path_of_place(struct tl_profile_builder *builder, uint32_t caller, uint32_t place) {
    struct tl_tree *paths = &builder->profile->paths;
    const struct tl_tree_node *node = &paths->nodes.items[caller];
    if (paths->nodes.items[node->parent].subject == OMITTED) {
        caller = node->parent;
    } else if (node->depth + 3 == TL_PROFILE_MAX_DEPTH) {
        builder->too_deep = true;
        caller = tl_tree_child(paths, caller, OMITTED);
        if (!caller) return path_without_callers(paths, place);
    }
    uint32_t path = tl_tree_child(paths, caller, place);
    return path ? path : path_without_callers(paths, place);
}

static uint32_t place_of_site(struct tl_profile_builder *builder, uint32_t id) {
    if (id < builder->place_of_site.count && builder->place_of_site.items[id])
        return builder->place_of_site.items[id];
    const struct tl_site *site = tl_capture_site(builder->profile->capture, id);
    TL_EXTEND(&builder->place_of_site, (size_t)site->id + 1);
    uint32_t *place = &builder->place_of_site.items[site->id];
    struct tl_stack_frame_record frame = {.module = site->module,
                                          .address = site->address,
                                          .function = site->name,
                                          .file = site->file,
                                          .line = site->line,
                                          .symbol = site->symbol};
    if (!*place) *place = add_place(builder->profile, &frame);
    return *place;
}

uint32_t tl_profile_path_of_site(struct tl_profile_builder *builder, uint32_t caller, uint32_t site) {
    return path_of_place(builder, caller, place_of_site(builder, site));
}

static uint32_t place_of_frame(struct tl_profile_builder *builder, uint32_t id) {
    const struct tl_stack_frame_record *frame = tl_capture_stack_frame(builder->profile->capture, id);
    TL_EXTEND(&builder->place_of_frame, (size_t)frame->id + 1);
    uint32_t *place = &builder->place_of_frame.items[frame->id];
    if (!*place) *place = add_place(builder->profile, frame);
    return *place;
}

uint32_t tl_profile_path_of_stack(struct tl_profile_builder *builder, uint32_t stack) {
    struct tl_profile *profile = builder->profile;
    if (stack == TL_STACK_UNSAMPLED) return tl_tree_child(&profile->paths, 0, TL_FUNCTION_UNSAMPLED);
    const struct tl_stack_record *link = tl_capture_stack(profile->capture, stack);
    if (!link->id) return tl_tree_child(&profile->paths, 0, TL_FUNCTION_ABSENT);
    TL_EXTEND(&builder->path_of_stack, (size_t)link->id + 1);
    uint32_t *paths = builder->path_of_stack.items;
    for (; link->id && !paths[link->id]; link = tl_capture_stack(profile->capture, link->caller))
        TL_PUSH(&builder->links, link->id);
    uint32_t path = paths[link->id];
    while (builder->links.count) {
        link = tl_capture_stack(profile->capture, builder->links.items[--builder->links.count]);
        if (!path && (link->flags & TL_STACK_TRUNCATED))
            path = tl_tree_child(&profile->paths, 0, TL_FUNCTION_CUT);
        path = paths[link->id] = path_of_place(builder, path, place_of_frame(builder, link->stack_frame));
    }
    return path;
}

/* Finds or adds the sample, and returns its index + 1. */
static uint32_t find_sample(struct tl_profile_builder *builder, struct tl_profile_sample sample) {
    struct tl_profile *profile = builder->profile;
    struct tl_key key = {.texts = {tl_key_bytes(&sample, offsetof(struct tl_profile_sample, values))}};
    uint32_t found = (uint32_t)tl_intern_get(&builder->samples, key);
    if (found) return found;
    if (profile->samples.count >= TL_PROFILE_MAX_SAMPLES && (sample.thread || sample.process)) {
        builder->too_many_samples = true;
        return find_sample(builder, (struct tl_profile_sample){.path = sample.path, .state = sample.state});
    }
    TL_PUSH(&profile->samples, sample);
    tl_intern_set(&builder->samples, key, profile->samples.count);
    return (uint32_t)profile->samples.count;
}

uint64_t *tl_profile_values(struct tl_profile_builder *builder, uint32_t path, uint32_t process,
                            uint32_t thread, enum tl_profile_state state) {
    if (path >= builder->latest_sample.count) TL_EXTEND(&builder->latest_sample, (size_t)path + 1);
    uint32_t *latest = &builder->latest_sample.items[path];
    if (*latest) {
        struct tl_profile_sample *sample = &builder->profile->samples.items[*latest - 1];
        if (sample->thread == thread && sample->process == process && sample->state == state)
            return sample->values;
    }
    *latest = find_sample(builder, (struct tl_profile_sample){path, process, thread, .state = state});
    return builder->profile->samples.items[*latest - 1].values;
}
