// Brings a durable object in from the disk.
#include "server/named/load.h"

#include <stdlib.h>

#include "server/engine/errand.h"
#include "server/engine/supply.h"
#include "server/named/durable.h"
#include "server/named/vault.h"

// A buffer is made, read into host memory, and copied from there. Each step may have to wait for a
// chore of its own, and then the load is resumed from the top.
struct load {
    struct chore chore;
    struct requester requester;
    struct named *named;
    struct buffer *buffer;
    struct slot staging;
    void *data;
    bool is_read;
};

static void end(struct load *load, const struct error *failure)
{
    struct named *named = load->named;
    struct engine *engine = load->chore.engine;
    free(named->damage);
    named->damage = failure && failure->status == STATUS_STORAGE ? strdup(failure->message) : NULL;
    if (failure) {
        load->chore.error = *failure;
        error_within(&load->chore.error, "%s '%s'", object_kind_name(named->place.kind),
                     named->place.name);
    } else if (load->buffer) {
        named_hold(named, load->buffer);
    } else {
        named->source = load->data;
    }
    if (failure && named->place.kind == OBJECT_KERNEL) {
        free(load->data);
    }
    object_release((struct object *)load->buffer);
    pool_give(&engine->pool, &load->staging);
    supply_dispose(engine, &load->requester.acquired);
    chore_end(&load->chore);
}

static void on_uploaded(void *load, const void *readback, const struct error *failure)
{
    (void)readback;
    end(load, failure);
}

static enum status upload(struct load *load, struct error *error)
{
    struct job *job = errand_create(&load->requester, error);
    if (!job) {
        return error->status;
    }
    // The slot is only lent: the job does not give back one that has no slab.
    struct buffer *staging = &job->areas[JOB_UPLOAD];
    staging->slot.span = load->staging.span;
    staging->size = load->named->size;
    durable_copy_in(job, load->buffer, (struct range){staging, 0, staging->size});
    return errand_submit(job, on_uploaded, load);
}

static enum status make_buffer(struct load *load, struct error *error)
{
    struct named *named = load->named;
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    msgpack_object label;
    if (!zone) {
        return error_no_memory(error);
    }
    if (!message_unpack(named->label.bytes.items, named->label.bytes.count, zone, &label, error)) {
        load->buffer =
            buffer_restore(&load->requester, &label, &named->place.owner->account, error);
    }
    msgpack_zone_free(zone);
    if (load->buffer && durable_size(load->buffer) != named->size) {
        error_set(error, STATUS_STORAGE, "its label contradicts itself");
    }
    return error->status;
}

static enum status make_room(struct load *load, struct error *error)
{
    uint64_t size = load->named->size;
    if (load->named->place.kind == OBJECT_KERNEL) {
        load->data = malloc(size);
        return load->data ? STATUS_OK : error_no_memory(error);
    }
    if ((load->buffer || !make_buffer(load, error)) &&
        !supply_slot(&load->requester, GPU_HOST, size, &load->staging, error)) {
        load->data = gpu_span_data(load->staging.span);
    }
    return error->status;
}

static void read_data(struct chore *chore)
{
    struct load *load = (struct load *)chore;
    vault_read_data(load->named, load->data, &load->requester.refusal);
    load->is_read = true;
}

static void advance(struct requester *requester);

static void after_reading(struct chore *chore)
{
    advance(&((struct load *)chore)->requester);
}

static void advance(struct requester *requester)
{
    struct load *load = container_of(requester, struct load, requester);
    struct error *error = &requester->refusal;
    if (!error->status && !load->is_read && !make_room(load, error)) {
        chore_run(&load->chore, read_data, after_reading);
        return;
    }
    if (!error->status && load->buffer && !upload(load, error)) {
        return;
    }
    if (error->status != STATUS_BUSY) {
        end(load, error->status ? error : NULL);
    }
}

// The chore's first step comes from the loop, so that it cannot end before its requester waits.
static void do_nothing(struct chore *chore)
{
    (void)chore;
}

enum status load_require(struct named *named, struct requester *requester, struct error *error)
{
    if (named->buffer || named->source) {
        return STATUS_OK;
    }
    if (named->label.bytes.count == 0) {
        return error_set(error, STATUS_STORAGE, "%s '%s': %s", object_kind_name(named->place.kind),
                         named->place.name, named->damage ? named->damage : "it is damaged");
    }
    struct chore_key key = catalog_key(&named->place);
    struct load *load = chore_create(requester->engine, key, sizeof *load);
    if (!load) {
        return error_no_memory(error);
    }
    load->named = named;
    requester_init(&load->requester, requester->engine, advance);
    chore_run(&load->chore, do_nothing, after_reading);
    return chore_join(requester, key, error);
}
