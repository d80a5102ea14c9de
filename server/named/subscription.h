// A subscription follows a name, through its replacements, and hands its versions to a subscriber
// that runs a job for each: a watch or a stage.
//
// No copy is kept of old versions. A subscriber that takes every version locks the resource against
// writers from the start of a version until its own job has started, which is about one turn of the
// loop. A subscriber that has no room takes no lock: it falls behind, and later takes whichever
// version is then the newest.
#pragma once

#include "server/named/catalog.h"

// A version that a subscriber is to run a job for.
struct version {
    struct link link;
    struct resource *resource;
    uint64_t number;
    uint64_t changed_ns;
    uint64_t missed; // how many were skipped just before it
    bool is_locked;
    struct write_lock lock;
    uint64_t frame; // for the subscriber's use
};

struct subscription {
    // The subscriber sets these.
    const struct context *context; // of its jobs, whose own writes it is not told of
    bool takes_all;
    bool is_paced;
    bool (*has_room)(const struct subscription *subscription); // for one more beside those due
    void (*wake)(struct subscription *subscription);

    struct link due;      // versions whose job has yet to be made, oldest first
    bool is_behind;       // the newest version is neither due nor taken
    struct error failure; // why it has ended

    struct catalog *catalog;
    struct link link;
    char owner[OWNER_BYTES];
    char name[LIMIT_NAME_BYTES + 1];
    struct named *named; // what has the name now, if the subscriber may read it
    struct link entry_link;
    uint64_t newest;
    uint64_t missed;
    ARRAY(struct place) outputs; // the names that its jobs write, unless it is paced
    uint64_t search;             // the latest search for a loop that reached it
    struct subscription *next_to_search;
};

// Sets up a subscription that follows nothing yet, and may be closed.
void subscription_init(struct subscription *subscription, struct catalog *catalog);

// Chooses what to follow. NAME or OWNER/NAME need not exist yet; a NAME that does not is the
// subscriber's own.
enum status subscription_choose(struct subscription *subscription, struct text name,
                                struct error *error);
void subscription_choose_place(struct subscription *subscription, const struct place *place);

// Begins with the present version, if there is one.
void subscription_open(struct subscription *subscription);

// Drops the versions that are due. It may be called again.
void subscription_close(struct subscription *subscription);

// The first version that is due, or else the newest, which becomes due. NULL if there is none, or
// after a failure, which is STATUS_BUSY while the resource is being loaded. The caller takes it by
// moving its link to another list.
struct version *subscription_next(struct subscription *subscription, struct waiter *waiter,
                                  struct error *error);

// For a version whose job starts now. One that was not locked may become a later one.
void subscription_start(struct subscription *subscription, struct version *version);

// Frees a version that was due, and counts it as missed.
void subscription_skip(struct subscription *subscription, struct version *version);
void version_free(struct version *version);

// Notes the names that one of the subscriber's jobs writes, and fails the job if they lead back to
// the name that it follows, through subscribers of which none is paced.
enum status subscription_check_loop(struct subscription *subscription, struct job *job);

// Tells the entry's subscribers of a version that a job of `writer` has just begun.
void subscriptions_announce(struct named *named, const struct context *writer);

// For a name that has been published, removed or shared.
void subscriptions_review(const struct place *place);

// The highest version of the name that a subscriber has heard of, or 0.
uint64_t subscriptions_newest(const struct place *place);
