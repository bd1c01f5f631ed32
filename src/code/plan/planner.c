#include "code/plan/planner.h"

#include "code/plan/probes.h"
#include "code/plan/undo.h"
#include "code/symbols/unwind_info.h"
#include "core/base/text.h"

static const char *const NO_ROOM = TL_NO_ROOM;

struct job {
    struct tl_probed_function function;
    struct tl_layout layout;
    const char *fault;
    bool is_leaky;
};

struct draft {
    struct tl_planner *planner;
    struct tl_patch_state *state;
    struct tl_space space;
    TL_ARRAY(struct job) jobs;
    tl_layouts donors;
    struct tl_body body;
    bool is_alone;
};

static void note_landing(void *planner, uint64_t jump, uint32_t event) {
    tl_map_set(&((struct tl_planner *)planner)->landings, jump, event);
}

struct tl_planner *tl_planner_new(struct tl_module *module) {
    struct tl_planner *planner = TL_NEW(struct tl_planner);
    planner->module = module;
    return planner;
}

void tl_planner_free(struct tl_planner *planner) {
    tl_survey_free(planner->survey);
    TL_RELEASE(&planner->choices.all);
    tl_map_release(&planner->landings);
    tl_map_release(&planner->system_calls);
    tl_free(planner);
}

const struct tl_survey *tl_planner_survey(struct tl_planner *planner) {
    if (!planner->survey) planner->survey = tl_survey_new(planner->module);
    return planner->survey;
}

const struct tl_map *tl_planner_landings(struct tl_planner *planner) {
    if (!planner->has_landings) tl_each_landing(planner->module, note_landing, planner);
    planner->has_landings = true;
    return &planner->landings;
}

const struct tl_choices *tl_planner_choices(struct tl_planner *planner) {
    tl_choices_read(&planner->choices, planner->module);
    return &planner->choices;
}

static const char *check_function(struct tl_planner *planner, uint32_t index) {
    const struct tl_module *module = planner->module;
    const struct tl_function *function = &tl_planner_survey(planner)->functions->items[index];
    if (module->machine != TL_PLAN_MACHINE) return "it is for another processor";
    if (module->is_go) return "Go's runtime cannot walk a stack through a hook";
    if (module->has_text_relocations) return "the loader rewrites the code of its module";
    if (function->is_signal_frame) return "signal handlers return through it";
    if (function->symbol_count && tl_starts_with(function->symbols[0], "Builtins_"))
        return "V8 runs a copy of it at another address";
    return tl_planner_survey(planner)->surveyed[index].is_fragment ? "it is a piece of another function"
                                                                   : NULL;
}

static bool solve(struct draft *draft, struct job *job, const struct tl_layout_request *request) {
    return tl_layout_solve(&draft->space, request, &job->layout) &&
           tl_layout_find_islands(&draft->space, &job->layout, &draft->donors);
}

static bool is_in_reach(const struct tl_module *module, const struct tl_body *body) {
    uint64_t limit = module->segments.items[0].address + TL_CODE_REACH;
    TL_EACH (step, &body->steps)
        if (step->instruction.address > limit || (step->exit && step->instruction.target > limit))
            return false;
    return true;
}

static const char *lay_out(struct draft *draft, struct job *job, bool may_hop) {
    const char *fault = check_function(draft->planner, job->function.wish.function);
    if (!fault) fault = tl_body_read(draft->planner->survey, job->function.wish.function, &draft->body);
    if (fault) return fault;
    if (!is_in_reach(draft->planner->module, &draft->body))
        return "it lies too far into its module for a jump to reach a stub";
    /* The agent's stub may hold a copy of any branch, which would jump into what we overwrite. */
    TL_EACH (step, &draft->body.steps)
        if (job->function.wish.entry_only && step->target != TL_NO_STEP) step->instruction.movable = false;
    bool *needed = tl_alloc(draft->body.steps.count, sizeof *needed);
    tl_probes_need(&job->function, &draft->body, needed);
    struct tl_layout_request request = {&draft->body, needed, .may_hop = may_hop};
    bool solved = solve(draft, job, &request);
    request.may_miss_labels = draft->body.is_opaque;
    if (!solved && may_hop && (request.may_miss_labels || tl_body_reroute_cases(&draft->body, needed))) {
        solved = solve(draft, job, &request);
        job->is_leaky = solved && request.may_miss_labels;
    }
    tl_free(needed);
    return solved ? NULL : NO_ROOM;
}

static void refuse(struct draft *draft, const struct job *job) {
    TL_PUSH(&draft->state->refusals, (struct tl_refusal){job->function.wish.function, job->fault});
}

/* What the guest needs of a function matters more than its calls. */
static void settle_for_less(struct draft *draft, struct job *job) {
    struct tl_wish *wish = &job->function.wish;
    if (wish->watches_calls && (wish->site || wish->intercept) && job->fault == NO_ROOM) {
        wish->watches_calls = false;
        if (!(job->fault = lay_out(draft, job, true))) return;
        wish->watches_calls = true;
    }
    if (wish->site) refuse(draft, job);
    bool was_hooked = wish->site;
    wish->site = 0;
    if (was_hooked && wish->follow && job->fault == NO_ROOM) job->fault = lay_out(draft, job, true);
    if (!job->fault) return;
    if (wish->allocates && !was_hooked && !wish->intercept) refuse(draft, job);
    wish->follow = wish->allocates = false;
    if (wish->intercept || wish->has_landing || wish->watches_calls) job->fault = lay_out(draft, job, true);
    if (job->fault && wish->intercept && !was_hooked) refuse(draft, job);
}

/* A context that a signal has left behind might still lead into such a patch, so this is the last resort. */
static const char *lay_out_as_if_stopped(struct draft *draft, struct job *job) {
    draft->space.running = false;
    const char *fault = lay_out(draft, job, true);
    draft->space.running = true;
    return fault;
}

/* Hops come last, lest an island take padding or instructions that a neighbour needs for itself. */
static void lay_out_all(struct draft *draft) {
    TL_EACH (job, &draft->jobs) job->fault = lay_out(draft, job, false);
    TL_EACH (job, &draft->jobs) {
        if (job->fault == NO_ROOM) job->fault = lay_out(draft, job, true);
        if (job->fault == NO_ROOM && draft->space.running && draft->is_alone)
            job->fault = lay_out_as_if_stopped(draft, job);
        if (job->fault) settle_for_less(draft, job);
    }
}

static uint32_t target_of(const struct job *job) {
    if (job->fault) return TL_TARGET_LOST;
    if (job->function.wish.site) return TL_TARGET_HOOKED;
    return job->function.wish.follow ? TL_TARGET_FOLLOWED : TL_TARGET_LOST;
}

static void note_outcome(struct tl_patch_state *state, const struct job *job) {
    uint32_t function = job->function.wish.function;
    tl_map_set(&state->targets, function, target_of(job) + 1);
    if (job->fault) tl_map_set(&state->faults, function, (uintptr_t)job->fault);
    if (job->is_leaky && job->function.wish.site) TL_PUSH(&state->leaky, function);
}

static void put_watched(struct tl_assembly *assembly, const struct tl_survey *survey, const struct job *job,
                        uint32_t undoable_site) {
    uint32_t target = target_of(job), site = undoable_site ? undoable_site : job->function.wish.site;
    if (target == TL_TARGET_LOST) return;
    for (uint32_t i = job->function.wish.function; i != TL_NO_FUNCTION;
         i = survey->surveyed[i].next_fragment) {
        const struct tl_function *piece = &survey->functions->items[i];
        TL_PUSH(&assembly->watched, (struct tl_watched){piece->start, (uint32_t)(piece->end - piece->start),
                                                        target & 3, site & 0xffffff});
        target = TL_TARGET_INSIDE;
    }
}

static struct tl_plan *assemble(const struct draft *draft, const struct tl_plan_request *request) {
    struct tl_assembly assembly;
    tl_assembly_start(&assembly, draft->planner->module);
    if (request->is_walked && !request->earlier && draft->planner->module->is_static) {
        const struct tl_eh_frame *frame = tl_module_eh_frame(draft->planner->module);
        if (!frame->index_count && frame->records.size) assembly.unindexed = frame;
    }
    TL_EACH (job, &draft->jobs) {
        if (job->fault) continue;
        struct tl_probe_source probes = tl_probes_of(&job->function);
        size_t first_patch_point = assembly.patch_points.count;
        tl_put_stub(&assembly, &job->layout, &probes);
        if (probes.undoable_site)
            tl_plan_undo_patch_points(&assembly, &job->layout, first_patch_point, probes.undoable_site);
        put_watched(&assembly, draft->planner->survey, job, probes.undoable_site);
    }
    TL_EACH (donor, &draft->donors) tl_put_stub(&assembly, donor, NULL);
    return tl_assembly_finish(&assembly);
}

struct tl_patch_state *tl_planner_plan(struct tl_planner *planner, const struct tl_plan_request *request) {
    struct tl_patch_state *state = TL_NEW(struct tl_patch_state);
    state->earlier = request->earlier;
    state->claims.earlier = request->earlier ? &request->earlier->claims : NULL;
    struct draft draft = {planner, state, .space = {.claims = &state->claims, .running = request->running}};
    draft.is_alone = request->is_alone;
    draft.space.keeps_moved_code = request->undoable;
    if (request->wish_count) draft.space.survey = tl_planner_survey(planner);
    for (size_t i = 0; i < request->wish_count; i++)
        TL_PUSH(&draft.jobs,
                (struct job){.function = {planner, state, request->wishes[i], request->undoable}});
    lay_out_all(&draft);
    TL_EACH (job, &draft.jobs) note_outcome(state, job);
    state->plan = assemble(&draft, request);
    state->plan->running = request->running;

    TL_EACH (job, &draft.jobs) TL_RELEASE(&job->layout.moves);
    TL_EACH (donor, &draft.donors) TL_RELEASE(&donor->moves);
    TL_RELEASE(&draft.jobs);
    TL_RELEASE(&draft.donors);
    TL_RELEASE(&draft.body.steps);
    tl_map_release(&draft.space.spare);
    return state;
}
