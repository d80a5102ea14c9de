// Points an expanded job at the resources that have replaced those that it names.
#include "server/named/rebind.h"

// NULL if the job is to keep what it has.
static struct resource *successor_of(const struct named *named, struct resource *trigger,
                                     const struct owner *owner)
{
    if (place_equals(&named->place, &named_of(trigger)->place)) {
        return named == named_of(trigger) ? NULL : trigger;
    }
    const struct named *present = named->listed ? NULL : catalog_at(&named->place);
    return present && named_permission(present, owner) ? present->resource : NULL;
}

static enum status check_alike(const struct named *old, const struct named *new,
                               struct error *error)
{
    if (old->label.bytes.count != new->label.bytes.count ||
        memcmp(old->label.bytes.items, new->label.bytes.items, old->label.bytes.count) != 0) {
        error_set(error, STATUS_INVALID,
                  "buffer '%s' was replaced by one of another size, type or shape, which the "
                  "stage's steps do not fit: start the stage again",
                  old->place.name);
    }
    return error->status;
}

static void rebind_use(struct job *job, struct use *use, struct resource *successor)
{
    struct resource *old = use_resource(use);
    if (check_alike(named_of(old), named_of(successor), job->error)) {
        return;
    }
    // The new texture has no render target.
    if (use->texture && use->writes && job->draws) {
        error_set(job->error, STATUS_INVALID,
                  "texture '%s', which the stage draws into, was replaced: start the stage again",
                  named_of(old)->place.name);
        return;
    }
    if (old->is_counter) {
        successor =
            (struct resource *)buffer_counter(buffer_of(successor), job->waiter, job->error);
    }
    if (!successor) {
        return;
    }
    if (use->texture) {
        use->texture = texture_of(successor);
    } else {
        use->range.buffer = buffer_of(successor);
    }
    job->uses_shared |= successor->on_host || successor->is_exported;
    object_retain(successor);
    object_release(old);
}

enum status rebind_job(struct job *job, struct resource *trigger)
{
    for (size_t i = 0; i < job->arrays.uses.count && !job->error->status; i++) {
        struct use *use = &job->arrays.uses.items[i];
        const struct named *named = named_of(use_resource(use));
        struct resource *successor =
            named ? successor_of(named, trigger, job->context->owner) : NULL;
        if (successor) {
            rebind_use(job, use, successor);
        }
    }
    return job->error->status;
}
