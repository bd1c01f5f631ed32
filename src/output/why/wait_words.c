#include "output/why/wait_words.h"

#include "code/symbols/plain_name.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "output/why/phrases.h"
#include "reader/analysis/why/way.h"

static bool is_for_lock(const struct tl_holdup *holdup) {
    return tl_is_held_in_runtime(holdup) || holdup->use == TL_FUTEX_LOCK ||
           holdup->wait.kind == TL_WAIT_FILE_LOCK;
}

static const char *guessed_verb(const char *call) {
    static const char *const verbs[] = {
        [TL_WAY_UNKNOWN] = "was blocked",
        [TL_WAY_LOCK] = "waited for a lock",
        [TL_WAY_THREAD] = "waited for another thread",
        [TL_WAY_SLEEP] = "slept",
        [TL_WAY_DISK] = "waited for a disk",
        [TL_WAY_INPUT] = "waited for input",
        [TL_WAY_OUTPUT] = "waited to write",
    };
    return verbs[call ? tl_way_of_call(call) : TL_WAY_UNKNOWN];
}

static const char *verb_of(const struct tl_holdup *holdup) {
    static const char *const futex_verbs[] = {
        [TL_FUTEX_UNKNOWN] = "waited for another thread", [TL_FUTEX_LOCK] = "waited for a lock",
        [TL_FUTEX_CONDITION] = "waited for a condition",  [TL_FUTEX_SEMAPHORE] = "waited for a semaphore",
        [TL_FUTEX_BARRIER] = "waited at a barrier",       [TL_FUTEX_FUTURE] = "waited for a future",
        [TL_FUTEX_CHANNEL] = "waited on a channel",       [TL_FUTEX_JOIN] = "waited for a thread to end",
    };
    const struct tl_wait_event *wait = &holdup->wait;
    if (holdup->runtime_lock == TL_PYTHON_GIL) return "waited for Python's GIL";
    if (holdup->runtime_lock == TL_JAVA_MONITOR) return "waited for a Java monitor";
    if (holdup->runtime_lock == TL_PYTHON_LOCK) return "waited for a Python lock or condition";
    switch (wait->kind) {
    case TL_WAIT_FUTEX: return futex_verbs[holdup->use];
    case TL_WAIT_POLL: return "waited for events";
    case TL_WAIT_SIGNAL: return "waited for a signal";
    case TL_WAIT_EXIT: return "waited for a thread or child to end";
    case TL_WAIT_FILE_LOCK: return "waited for a lock";
    case TL_WAIT_SLEEP: return "slept";
    case TL_WAIT_FILE:
    case TL_WAIT_SYNC: return "waited for a disk";
    case TL_WAIT_IPC: return "waited on a semaphore or message queue";
    default:
        if (wait->flags & TL_WAIT_ACCEPTS) return "waited for a connection";
        return wait->flags & TL_WAIT_WRITES ? "waited to write" : "waited for input";
    }
}

/* The function of the system, or the helper, in which it spent most of the time; or NULL. */
static const char *callee_of(const struct tl_explanation *link) {
    if (link->culprit_callee) return link->culprit_callee;
    const struct tl_wait *wait = link->waits.count ? link->waits.items : NULL;
    return wait && wait->ns > link->evidence.part_ns[TL_PART_BLOCKED] / 2 ? wait->call : NULL;
}

/* Where the story goes on in another thread, a function of the system adds nothing to the verb. Nor does one
 * of the C library's own, which is all that a tail call leaves of sem_timedwait. */
static char *place_of(const struct tl_explanation *link, bool goes_on) {
    const char *callee = callee_of(link);
    bool adds_nothing =
        callee && link->culprit && !link->is_callee_a_helper && (goes_on || tl_starts_with(callee, "__"));
    if (!callee || link->major_faults || adds_nothing) return tl_place_phrase(link);
    char *plain = tl_plain_name(callee);
    char *text = tl_format(" in %s", plain);
    tl_free(plain);
    if (link->culprit) tl_append_phrase(&text, ", under ", tl_culprit_phrase(link));
    return text;
}

/* What the waker did. */
static const char *act_of(const struct tl_wait_event *wait) {
    bool writes = wait->flags & TL_WAIT_WRITES;
    if (wait->flags & TL_WAIT_ACCEPTS) return "connected";
    if (wait->kind == TL_WAIT_PIPE) return writes ? "made room in the pipe" : "woke it through a pipe";
    if (wait->kind == TL_WAIT_SOCKET) return writes ? "made room in the socket" : "woke it through a socket";
    return wait->kind == TL_WAIT_EVENTFD ? "woke it through an eventfd" : "woke it";
}

/* For a place in the middle of a sentence, which may end in a clause of its own. */
static const char *closing_comma(const char *place) {
    return strstr(place, ", ") ? "," : "";
}

static char *tell_exit(const char *place, const char *who) {
    return tl_format("waited%s%s for %s to end", place, closing_comma(place), who);
}

static char *tell_waker(const struct tl_capture *capture, const struct tl_explanation *link,
                        const char *place) {
    const struct tl_holdup *holdup = &link->holdup;
    const struct tl_wait_event *wait = &holdup->wait;
    char *waker = tl_thread_phrase(capture, link->next->call.thread);
    char *text;
    if (wait->outcome == TL_WAIT_INTERRUPTED || wait->kind == TL_WAIT_SIGNAL)
        text = tl_format("waited for a signal%s, which %s sent", place, waker);
    else if (wait->kind == TL_WAIT_EXIT || holdup->use == TL_FUTEX_JOIN)
        text = tell_exit(place, waker);
    else if (wait->kind == TL_WAIT_FILE_LOCK && *wait->name)
        text = tl_format("waited%s%s for a lock on %s, which %s held", place, closing_comma(place),
                         wait->name, waker);
    else if (is_for_lock(holdup))
        text = tl_format("%s%s, which %s held", verb_of(holdup), place, waker);
    else
        text = tl_format("%s%s, until %s %s", verb_of(holdup), place, waker, act_of(wait));
    tl_free(waker);
    if (link->relays)
        tl_append_phrase(&text, ", by way of ",
                         tl_strdup(tl_show_amount(link->relays, "other thread", "other threads").text));
    return text;
}

static bool has_peer(const struct tl_wait_event *wait) {
    return *wait->name && wait->kind == TL_WAIT_SOCKET && !(wait->flags & TL_WAIT_ACCEPTS);
}

/* Such as ", to sync /var/log"; "" if the wait has no name. */
static char *tell_name(const struct tl_wait_event *wait) {
    if (!*wait->name) return tl_strdup("");
    if (wait->kind == TL_WAIT_SYNC) return tl_format(", to sync %s", wait->name);
    if (wait->kind == TL_WAIT_FILE)
        return tl_format(", to %s %s", wait->flags & TL_WAIT_WRITES ? "write" : "read", wait->name);
    return tl_format(has_peer(wait) ? ", with the peer %s" : ", on %s", wait->name);
}

static char *tell_end(const struct tl_explanation *link) {
    bool is_lock = is_for_lock(&link->holdup);
    switch (link->end) {
    case TL_END_TIMED_OUT: return tl_strdup(", until it timed out");
    case TL_END_OUTSIDE:
        if (is_lock) return tl_strdup(", whose holder is not in the capture");
        return tl_strdup(has_peer(&link->holdup.wait) ? ", which is outside the capture"
                                                      : ", and no recorded thread woke it");
    case TL_END_MISSING: return tl_strdup(", and the capture lacks who ended that wait");
    case TL_END_UNBORN: return tl_strdup(", and the thread that ended the wait did not exist for most of it");
    case TL_END_SEVERAL:
        return tl_format(is_lock ? ", which %zu threads held in turn%s%s"
                                 : ", and %zu threads kept it waiting in turn%s%s",
                         link->sharers, link->shared_culprit ? ", mostly in " : "",
                         link->shared_culprit ? link->shared_culprit : "");
    case TL_END_UNCLEAR:
        if (link->holdup.runtime_lock == TL_PYTHON_GIL)
            return tl_strdup(", and the capture does not show who held it");
        return tl_strdup(", and no one thread accounts for most of that");
    default: return tl_strdup("");
    }
}

static char *tell_unwatched(const struct tl_explanation *link, const char *place) {
    const char *callee = callee_of(link);
    uint64_t waits = link->evidence.stays[TL_PART_BLOCKED];
    if (link->major_faults)
        return tl_format("waited for a disk%s, while its process took %s", place,
                         tl_show_amount(link->major_faults, "major page fault", "major page faults").text);
    if (!callee && waits > 1) return tl_format("was blocked %s times%s", tl_show_count(waits).text, place);
    return tl_format("%s%s", guessed_verb(callee), place);
}

char *tl_tell_wait(const struct tl_capture *capture, const struct tl_explanation *link) {
    char *place = place_of(link, link->next || link->end == TL_END_SEVERAL);
    char *text;
    if (link->next) {
        text = tell_waker(capture, link, place);
    } else if (!link->holdup.is_known || link->major_faults) {
        text = tell_unwatched(link, place);
    } else {
        text = tl_format("%s%s", verb_of(&link->holdup), place);
        tl_append_phrase(&text, "", tell_name(&link->holdup.wait));
        tl_append_phrase(&text, "", tell_end(link));
    }
    tl_free(place);
    return text;
}

char *tl_tell_open_wait(const struct tl_capture *capture, const struct tl_explanation *link,
                        uint32_t holder) {
    const struct tl_holdup *holdup = &link->holdup;
    char *place = place_of(link, holder || is_for_lock(holdup));
    char *who = holder == link->call.thread ? tl_strdup("it itself") : tl_thread_phrase(capture, holder);
    char *text;
    if (holder && holdup->wait.kind == TL_WAIT_EXIT) {
        text = tell_exit(place, who);
    } else {
        text = tl_format("%s%s", verb_of(holdup), place);
        tl_append_phrase(&text, "", tell_name(&holdup->wait));
        if (is_for_lock(holdup))
            tl_append_phrase(&text, ", ",
                             holder ? tl_format("which %s held", who)
                                    : tl_strdup("whose holder is not known"));
        else if (holder)
            tl_append_phrase(&text, ", ", tl_format("with %s at the other end", who));
    }
    tl_free(who);
    tl_free(place);
    return text;
}
