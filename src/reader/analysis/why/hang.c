#include "reader/analysis/why/hang.h"

#include "core/base/intern.h"
#include "core/capture/event_walk.h"
#include "core/capture/span_walk.h"
#include "reader/analysis/why/account.h"
#include "reader/analysis/why/explanation.h"
#include "reader/analysis/why/open_waits.h"
#include "reader/analysis/why/stretches.h"

/* A shorter wait may just have been under way as the recording ended. */
enum { SHORTEST_HANG_NS = 200000000, SHORTEST_HUNG_CALL_NS = 1000000 };
enum { TAIL_NS = 1000000000, MOST_LISTED = 100 };

struct finding {
    const struct tl_capture *capture;
    const struct tl_selection *selection;
    struct tl_explainer explainer;
    struct tl_open_waits waits;
    struct tl_map cycles;  /* from each thread on one to its tl_deadlock */
    struct tl_map holders; /* a set: the threads that some other waits for */
    struct tl_map listed;  /* a set of threads */
    struct tl_intern
        places; /* from a stack and a holder to 1 more than the index of the thread that is listed */
    struct tl_hang hang;
};

static uint32_t process_of(const struct finding *finding, uint32_t thread) {
    return tl_capture_thread(finding->capture, thread)->process;
}

static uint64_t age_ns(const struct finding *finding, const struct tl_open_wait *open) {
    return tl_capture_ns(finding->capture, open->end - open->start);
}

static const struct tl_open_wait *wait_of_holder(const struct finding *finding,
                                                 const struct tl_open_wait *open) {
    return tl_open_wait_of(&finding->waits, open->wait.waker);
}

static void note_cycle(struct finding *finding, const struct tl_open_wait *first) {
    enum tl_deadlock deadlock = TL_DEADLOCK;
    bool is_old = true;
    uint64_t latest_start = 0;
    uint64_t earliest_end = UINT64_MAX;
    const struct tl_open_wait *open = first;
    do {
        if (!open->is_for_lock && open->wait.kind != TL_WAIT_EXIT) deadlock = TL_LIKELY_DEADLOCK;
        /* A poll also ends for its other descriptors, or at its deadline. */
        if (open->wait.flags & TL_WAIT_POLLS) return;
        if (open->is_holder_in_doubt && open->wait.waker == open->thread) return;
        is_old &= age_ns(finding, open) >= SHORTEST_HANG_NS;
        latest_start = TL_MAX(latest_start, open->start);
        earliest_end = TL_MIN(earliest_end, open->end);
    } while ((open = wait_of_holder(finding, open)) != first);
    if (latest_start > earliest_end || (deadlock != TL_DEADLOCK && !is_old)) return;
    do tl_map_set(&finding->cycles, open->thread, deadlock);
    while ((open = wait_of_holder(finding, open)) != first);
}

static void find_cycles(struct finding *finding) {
    struct tl_map visits = {0};
    TL_EACH (first, &finding->waits.all) {
        const struct tl_open_wait *open = first;
        for (; open && !tl_map_get(&visits, open->thread); open = wait_of_holder(finding, open))
            tl_map_set(&visits, open->thread, first->thread);
        if (open && tl_map_get(&visits, open->thread) == first->thread) note_cycle(finding, open);
    }
    tl_map_release(&visits);
    /* Words that are no mutex's owners would hardly name threads in a cycle. */
    TL_EACH (open, &finding->waits.all) {
        if (open->is_holder_in_doubt && !tl_map_get(&finding->cycles, open->thread)) open->wait.waker = 0;
        tl_map_set(&finding->holders, open->wait.waker, 1);
    }
}

static struct tl_finished_call time_of(uint32_t thread, const struct tl_open_wait *open) {
    return (struct tl_finished_call){
        .thread = thread, .start = open->start, .duration = open->end - open->start};
}

/* When to look for the spans around a wait. A span is known to have lasted only until its thread's last
 * event, which may be the wait's start, but a flight recorder may not have kept that. */
static uint64_t moment_of(const struct finding *finding, const struct tl_open_wait *open) {
    return TL_MIN(TL_MAX(open->start, finding->waits.kept_from), open->end);
}

/* The switches of a wait that is still going on are not written, so the wait is all the evidence. */
static struct tl_hung_thread describe_waiter(struct finding *finding, const struct tl_open_wait *open) {
    struct tl_explainer *explainer = &finding->explainer;
    struct tl_hung_thread hung = {.link = {.call = time_of(open->thread, open)},
                                  .holder = open->wait.waker,
                                  .deadlock = (enum tl_deadlock)tl_map_get(&finding->cycles, open->thread)};
    struct tl_evidence *evidence = &hung.link.evidence;
    struct tl_finished_call start = {
        .thread = open->thread, .start = moment_of(finding, open), .duration = 1};
    tl_stretches stretches = tl_stretches_of(finding->capture, &start, 1, evidence);
    TL_RELEASE(&stretches);
    TL_EACH (child, &evidence->children) child->total = child->total ? open->end - open->start : 0;
    evidence->duration_ns = evidence->part_ns[TL_PART_BLOCKED] = age_ns(finding, open);
    tl_weigh_stack(&evidence->stacks[TL_PART_BLOCKED], open->wait.stack,
                   (struct tl_weight){1, evidence->duration_ns});
    tl_judge_evidence(explainer, &hung.link, tl_baseline_of(&explainer->nothing, 0));
    tl_find_span_values(explainer, &hung.link);
    hung.link.holdup = tl_holdup_of(explainer, &open->wait);
    if (open->is_holder_in_doubt && hung.holder) hung.link.holdup.use = TL_FUTEX_LOCK;
    return hung;
}

static struct tl_hung_thread describe_holder(struct finding *finding, const struct tl_open_wait *open) {
    struct tl_explainer *explainer = &finding->explainer;
    struct tl_hung_thread hung = {.link = {.call = time_of(open->wait.waker, open)}};
    uint64_t until = tl_capture_thread(finding->capture, open->wait.waker)->followed_until;
    uint64_t leeway = tl_capture_ticks(finding->capture, SHORTEST_HANG_NS / 2);
    hung.has_ended = until && (until <= open->start || (until < open->end && open->end - until > leeway));
    if (!hung.has_ended)
        tl_account_for(explainer, &hung.link, &hung.link.call, 1, tl_baseline_of(&explainer->nothing, 0));
    tl_evidence_trim(&hung.link.evidence);
    return hung;
}

/* Returns whether the thread is new, and there is room for it. */
static bool admit(struct finding *finding, uint32_t thread) {
    if (tl_map_get(&finding->listed, thread)) return false;
    tl_map_set(&finding->listed, thread, 1);
    finding->hang.omitted += finding->hang.threads.count == MOST_LISTED;
    return finding->hang.threads.count < MOST_LISTED;
}

static bool counts_as_alike(struct finding *finding, const struct tl_open_wait *open) {
    if (tl_map_get(&finding->holders, open->thread) || tl_map_get(&finding->listed, open->thread))
        return false;
    struct tl_key key = {.numbers = {open->wait.stack, open->wait.waker, open->wait.key}};
    size_t place = tl_intern_get(&finding->places, key);
    if (!place) {
        if (finding->hang.threads.count < MOST_LISTED)
            tl_intern_set(&finding->places, key, finding->hang.threads.count + 1);
        return false;
    }
    finding->hang.threads.items[place - 1].alike++;
    tl_map_set(&finding->listed, open->thread, 1);
    return true;
}

/* Lists the thread, and then each that the one before waits for. */
static void list_from(struct finding *finding, const struct tl_open_wait *open) {
    struct tl_hang *hang = &finding->hang;
    if (!tl_selects_thread(finding->selection, open->thread) ||
        !tl_selects_time(finding->selection,
                         TL_MAX(open->start, TL_MIN(finding->selection->since, open->end))) ||
        counts_as_alike(finding, open))
        return;
    for (const struct tl_open_wait *next; admit(finding, open->thread); open = next) {
        TL_PUSH(&hang->threads, describe_waiter(finding, open));
        hang->deadlock = TL_MAX(hang->deadlock, TL_LAST(&hang->threads).deadlock);
        if ((next = wait_of_holder(finding, open))) continue;
        if (open->wait.waker && admit(finding, open->wait.waker))
            TL_PUSH(&hang->threads, describe_holder(finding, open));
        return;
    }
}

struct subject_search {
    const struct tl_subject *subject;
    bool is_open;
};

static void note_subject(void *context, struct tl_walked_span *span) {
    struct subject_search *search = context;
    search->is_open |= tl_map_get(&search->subject->sites, span->site) != 0;
}

static bool is_within_subject(const struct finding *finding, const struct tl_open_wait *open,
                              const struct tl_subject *subject) {
    struct subject_search search = {.subject = subject};
    uint64_t time = moment_of(finding, open);
    struct tl_selection moment = {time, time + 1, .overlapping = true, .threads = &open->thread,
                                  .thread_count = 1};
    tl_capture_walk_spans(finding->capture, &moment,
                          &(struct tl_span_visitor){&search, .enter = note_subject});
    return search.is_open;
}

static bool is_main_thread(const struct tl_capture *capture, uint32_t id) {
    const struct tl_thread_record *thread = tl_capture_thread(capture, id);
    return thread->tid == tl_capture_process(capture, thread->process)->pid;
}

static void list_hung_calls(struct finding *finding, const struct tl_subject *subject,
                            const struct tl_ranking *ranking) {
    struct tl_map waiting_processes = {0};
    TL_EACH (open, &finding->waits.all)
        if (is_main_thread(finding->capture, open->thread))
            tl_map_set(&waiting_processes, process_of(finding, open->thread), 1);
    TL_EACH (open, &finding->waits.all) {
        /* A worker's loop never finishes, and is idle at its usual place while the main thread exits. */
        bool is_idle = !ranking->durations.count && open->is_habit && !open->is_for_lock &&
                       !tl_map_get(&waiting_processes, process_of(finding, open->thread));
        if (!is_idle && age_ns(finding, open) > TL_MAX(ranking->worst_ns, (uint64_t)SHORTEST_HUNG_CALL_NS) &&
            is_within_subject(finding, open, subject))
            list_from(finding, open);
    }
    tl_map_release(&waiting_processes);
}

static bool lacks_holder(const struct tl_open_wait *open) {
    return open->is_for_lock && !open->wait.waker;
}

/* The set of processes in which threads have waited a while for different locks with no known holder. Two
 * such waits are stronger evidence than one, so they need not be as long. */
static struct tl_map processes_with_crossed_waits(const struct finding *finding) {
    struct tl_map first_waiters = {0};
    struct tl_map processes = {0};
    TL_EACH (open, &finding->waits.all) {
        if (!lacks_holder(open) || age_ns(finding, open) < SHORTEST_HANG_NS / 2) continue;
        uint32_t process = process_of(finding, open->thread);
        const struct tl_open_wait *first =
            tl_open_wait_of(&finding->waits, (uint32_t)tl_map_get(&first_waiters, process));
        if (!first)
            tl_map_set(&first_waiters, process, open->thread);
        else if (first->wait.key != open->wait.key)
            tl_map_set(&processes, process, 1);
    }
    tl_map_release(&first_waiters);
    return processes;
}

static void list_stuck_on_locks(struct finding *finding) {
    struct tl_map crossed = processes_with_crossed_waits(finding);
    TL_EACH (open, &finding->waits.all) {
        bool is_crossed = lacks_holder(open) && tl_map_get(&crossed, process_of(finding, open->thread));
        bool is_stuck = open->is_for_lock && age_ns(finding, open) >= SHORTEST_HANG_NS / (is_crossed ? 2 : 1);
        if (is_stuck || tl_map_get(&finding->cycles, open->wait.waker)) list_from(finding, open);
    }
    tl_map_release(&crossed);
}

/* Where a lock's holder is not known, any thread of the process that waits for another lock may be it. */
static void list_possible_holders(struct finding *finding) {
    const struct tl_open_wait *first = NULL;
    TL_EACH (open, &finding->waits.all)
        if (!first && lacks_holder(open) && tl_map_get(&finding->listed, open->thread)) first = open;
    if (!first) return;
    uint32_t process = process_of(finding, first->thread);
    TL_EACH (open, &finding->waits.all) {
        if (!open->is_for_lock || process_of(finding, open->thread) != process ||
            age_ns(finding, open) < age_ns(finding, first) / 2)
            continue;
        list_from(finding, open);
        if (lacks_holder(open) && open->wait.key != first->wait.key)
            finding->hang.deadlock = TL_MAX(finding->hang.deadlock, (enum tl_deadlock)TL_POSSIBLE_DEADLOCK);
    }
}

static bool waits_for_a_waiting_sibling(const struct finding *finding, const struct tl_open_wait *open) {
    if (open->wait.waker)
        return wait_of_holder(finding, open) &&
               process_of(finding, open->wait.waker) == process_of(finding, open->thread);
    return open->wait.kind == TL_WAIT_FUTEX && !(open->wait.flags & TL_WAIT_SHARED);
}

/* The set of processes in which every thread waits for another, and none has stirred for a while. */
static struct tl_map processes_at_a_standstill(const struct finding *finding) {
    uint64_t quiet = tl_capture_ticks(finding->capture, SHORTEST_HANG_NS);
    struct tl_map ends = {0};
    struct tl_selection range = {.since = UINT64_MAX};
    TL_EACH (open, &finding->waits.all) {
        uint32_t process = process_of(finding, open->thread);
        if (!is_main_thread(finding->capture, open->thread) || open->end - open->start < quiet ||
            tl_map_get(&finding->waits.last_ended, process) > open->end - quiet)
            continue;
        tl_map_set(&ends, process, open->end);
        range.since = TL_MIN(range.since, open->end - quiet);
        range.until = TL_MAX(range.until, open->end);
    }
    TL_EACH (open, &finding->waits.all)
        if (!waits_for_a_waiting_sibling(finding, open))
            tl_map_set(&ends, process_of(finding, open->thread), 0);
    if (!ends.count) return ends;
    struct tl_event_walk *walk = tl_event_walk_new(finding->capture, &range, TL_EVENT_BIT(TL_EVENT_SAMPLE));
    for (const struct tl_event *sample; (sample = tl_event_walk_next(walk));) {
        uint64_t end = tl_map_get(&ends, sample->process);
        /* Threads run a little as they are killed. */
        if (end && sample->time >= end - quiet && sample->time < end - quiet / 2)
            tl_map_set(&ends, sample->process, 0);
    }
    tl_event_walk_free(walk);
    return ends;
}

/* Where holders are known, the other threads of such a process would only hide the story. */
static void list_standstills(struct finding *finding) {
    TL_EACH (hung, &finding->hang.threads)
        if (hung->holder) return;
    struct tl_map processes = processes_at_a_standstill(finding);
    TL_EACH (open, &finding->waits.all)
        if (tl_map_get(&processes, process_of(finding, open->thread))) list_from(finding, open);
    tl_map_release(&processes);
}

/* If no call of the subject is unfinished, a hang is only an aside, and not worth reading every wait for. */
static uint64_t first_time_to_read(const struct tl_capture *capture, const struct tl_ranking *ranking) {
    uint64_t length = tl_capture_length(capture);
    return !ranking || ranking->unfinished ? 0 : length - TL_MIN(length, tl_capture_ticks(capture, TAIL_NS));
}

struct tl_hang tl_hang_of(const struct tl_capture *capture, const struct tl_selection *selection,
                          const struct tl_subject *subject, const struct tl_ranking *ranking) {
    struct finding finding = {.capture = capture,
                              .selection = selection,
                              .explainer = tl_explainer_new(capture, &(struct tl_ranking){0})};
    finding.waits =
        tl_open_waits_of(&finding.explainer.source, first_time_to_read(capture, subject ? ranking : NULL));
    find_cycles(&finding);
    TL_EACH (open, &finding.waits.all)
        if (tl_map_get(&finding.cycles, open->thread)) list_from(&finding, open);
    if (subject && ranking->unfinished) list_hung_calls(&finding, subject, ranking);
    list_stuck_on_locks(&finding);
    list_possible_holders(&finding);
    if (!subject || finding.hang.threads.count) list_standstills(&finding);
    tl_open_waits_release(&finding.waits);
    tl_map_release(&finding.cycles);
    tl_map_release(&finding.holders);
    tl_map_release(&finding.listed);
    tl_intern_release(&finding.places);
    tl_explainer_release(&finding.explainer);
    return finding.hang;
}

void tl_hang_release(struct tl_hang *hang) {
    TL_EACH (hung, &hang->threads) tl_explanation_release(&hung->link);
    TL_RELEASE(&hang->threads);
}
