// Follows names, and hands out their versions.
#include "server/named/subscription.h"

#include <stdlib.h>

#include "server/base/append.h"
#include "server/base/arithmetic.h"
#include "server/base/name.h"
#include "server/named/load.h"

static bool follows(const struct subscription *subscription, const struct place *place)
{
    return place->kind == OBJECT_RESOURCE && strcmp(subscription->name, place->name) == 0 &&
           strcmp(subscription->owner, place->owner->name) == 0;
}

// ---- Versions

// Makes the newest version due. False when out of memory.
static bool add_due(struct subscription *subscription)
{
    struct named *named = subscription->named;
    struct version *version = malloc(sizeof *version);
    if (!version) {
        return false;
    }
    *version = (struct version){
        .resource = object_retain(named->resource),
        .number = named->version,
        .changed_ns = named->changed_ns,
        .missed = subscription->missed,
        .is_locked = subscription->takes_all,
    };
    if (version->is_locked) {
        named_lock(named, &version->lock, subscription->context);
    }
    list_init(&version->link);
    list_append(&subscription->due, &version->link);
    subscription->is_behind = false;
    subscription->missed = 0;
    return true;
}

static void announce(struct subscription *subscription)
{
    subscription->missed += subscription->is_behind;
    subscription->is_behind = true;
    if (subscription->takes_all && subscription->named->resource &&
        subscription->has_room(subscription)) {
        add_due(subscription);
    }
    subscription->wake(subscription);
}

void subscriptions_announce(struct named *named, const struct context *writer)
{
    list_for_each (struct subscription, subscription, &named->subscriptions, entry_link) {
        subscription->newest = named->version;
        if (subscription->context != writer) {
            announce(subscription);
        }
    }
}

struct version *subscription_next(struct subscription *subscription, struct waiter *waiter,
                                  struct error *error)
{
    struct named *named = subscription->named;
    if (list_is_empty(&subscription->due) && subscription->is_behind) {
        if (!named->resource && (task_follow(waiter, catalog_key(&named->place), error) ||
                                 load_require(named, waiter, error))) {
            return NULL;
        }
        if (!add_due(subscription)) {
            error_no_memory(error);
        }
    }
    return list_first(&subscription->due, struct version, link);
}

static void unlock(struct version *version)
{
    if (version->is_locked) {
        named_unlock(named_of(version->resource), &version->lock);
        version->is_locked = false;
    }
}

void subscription_start(struct subscription *subscription, struct version *version)
{
    const struct named *named = named_of(version->resource);
    if (!version->is_locked && named == subscription->named && subscription->is_behind) {
        version->missed += subscription->missed + 1;
        subscription->missed = 0;
        subscription->is_behind = false;
    }
    version->number = named->version;
    version->changed_ns = named->changed_ns;
    unlock(version);
}

void subscription_skip(struct subscription *subscription, struct version *version)
{
    bool is_newest = named_of(version->resource) == subscription->named && !subscription->is_behind;
    subscription->missed += version->missed + !is_newest;
    subscription->is_behind |= is_newest;
    version_free(version);
}

void version_free(struct version *version)
{
    unlock(version);
    list_remove(&version->link);
    object_release(version->resource);
    free(version);
}

// ---- Following a name

void subscription_init(struct subscription *subscription, struct catalog *catalog)
{
    subscription->catalog = catalog;
    list_init(&subscription->due);
    list_init(&subscription->link);
    list_init(&subscription->entry_link);
}

void subscription_choose_place(struct subscription *subscription, const struct place *place)
{
    memcpy(subscription->owner, place->owner->name, sizeof subscription->owner);
    memcpy(subscription->name, place->name, sizeof subscription->name);
}

enum status subscription_choose(struct subscription *subscription, struct text name,
                                struct error *error)
{
    if (name.size && memchr(name.data, '/', name.size)) {
        return name_read_qualified(name, subscription->owner, subscription->name, error);
    }
    struct place place;
    struct error failure = {0};
    enum status status = catalog_resolve(subscription->catalog, subscription->context->owner,
                                         OBJECT_RESOURCE, name, &place, &failure);
    // A name that was lost is the subscriber's own, and its producer may bring it back.
    if (status && status != STATUS_LOST) {
        return error_set(error, status, "%s", failure.message);
    }
    subscription_choose_place(subscription, &place);
    return error->status;
}

static void detach(struct subscription *subscription)
{
    list_remove(&subscription->entry_link);
    object_release(subscription->named);
    subscription->named = NULL;
    subscription->missed += subscription->is_behind;
    subscription->is_behind = false;
}

// What is private and what does not exist must look the same: both are waited for.
static void review(struct subscription *subscription, struct named *named)
{
    bool may_read = named && named_permission(named, subscription->context->owner);
    if (named == subscription->named && (may_read || !named)) {
        return;
    }
    if (named == subscription->named) {
        error_set(&subscription->failure, STATUS_FORBIDDEN, "buffer '%s/%s' is no longer shared",
                  subscription->owner, subscription->name);
        subscription->wake(subscription);
    }
    detach(subscription);
    if (may_read) {
        subscription->named = object_retain(named);
        subscription->newest = named->version;
        list_append(&named->subscriptions, &subscription->entry_link);
        announce(subscription);
    }
}

void subscriptions_review(const struct place *place)
{
    struct catalog *catalog = directory_of(place->owner)->catalog;
    list_for_each (struct subscription, subscription, &catalog->subscriptions, link) {
        if (follows(subscription, place)) {
            review(subscription, catalog_at(place));
        }
    }
}

uint64_t subscriptions_newest(const struct place *place)
{
    const struct catalog *catalog = directory_of(place->owner)->catalog;
    uint64_t newest = 0;
    list_for_each (struct subscription, subscription, &catalog->subscriptions, link) {
        newest = larger(newest, follows(subscription, place) ? subscription->newest : 0);
    }
    return newest;
}

void subscription_open(struct subscription *subscription)
{
    struct catalog *catalog = subscription->catalog;
    struct place place = {catalog_find_owner(catalog, subscription->owner), OBJECT_RESOURCE};
    memcpy(place.name, subscription->name, sizeof place.name);
    list_append(&catalog->subscriptions, &subscription->link);
    review(subscription, place.owner ? catalog_at(&place) : NULL);
}

void subscription_close(struct subscription *subscription)
{
    list_for_each (struct version, version, &subscription->due, link) {
        version_free(version);
    }
    detach(subscription);
    list_remove(&subscription->link);
    free(subscription->outputs.items);
    memset(&subscription->outputs, 0, sizeof subscription->outputs);
}

// ---- Loops

static bool feeds(const struct subscription *from, const struct subscription *to)
{
    for (size_t i = 0; from != to && i < from->outputs.count; i++) {
        if (follows(to, &from->outputs.items[i])) {
            return true;
        }
    }
    return false;
}

// A depth-first search. Its stack is linked through the subscriptions.
static bool is_in_loop(struct subscription *start)
{
    uint64_t search = start->search = ++start->catalog->searches;
    start->next_to_search = NULL;
    for (struct subscription *stack = start; stack;) {
        const struct subscription *from = stack;
        stack = from->next_to_search;
        if (feeds(from, start)) {
            return true;
        }
        list_for_each (struct subscription, to, &start->catalog->subscriptions, link) {
            if (to->search != search && to->outputs.count && feeds(from, to)) {
                to->search = search;
                to->next_to_search = stack;
                stack = to;
            }
        }
    }
    return false;
}

static bool has_output(const struct subscription *subscription, const struct place *place)
{
    for (size_t i = 0; i < subscription->outputs.count; i++) {
        if (place_equals(&subscription->outputs.items[i], place)) {
            return true;
        }
    }
    return false;
}

enum status subscription_check_loop(struct subscription *subscription, struct job *job)
{
    size_t known = subscription->outputs.count;
    for (size_t i = 0; i < job->arrays.uses.count && !subscription->is_paced; i++) {
        const struct use *use = &job->arrays.uses.items[i];
        const struct named *named = named_of(use_resource(use));
        if (named && use->writes && !has_output(subscription, &named->place)) {
            array_add(&subscription->outputs, named->place, job->error);
        }
    }
    if (subscription->outputs.count > known && is_in_loop(subscription)) {
        error_set(job->error, STATUS_INVALID,
                  "what this stage writes leads back to '%s' through other stages, and the loop "
                  "would never rest: give one of them a rate",
                  subscription->name);
    }
    return job->error->status;
}
