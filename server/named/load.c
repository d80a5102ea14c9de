// Brings a durable object in from the disk.
#include "server/named/load.h"

#include <stdlib.h>

#include "server/named/durable.h"
#include "server/named/object_store.h"
#include "server/resource/description.h"
#include "server/schedule/internal_job.h"

// A resource is made, read into host memory, and copied from there. Each step may have to wait for
// a task of its own, and then the load is resumed from the top.
struct load {
    struct task task;
    struct waiter waiter;
    struct named *named;
    struct resource *resource;
    struct slot staging;
    void *data;
    bool is_read;
};

static void end(struct load *load, const struct error *failure)
{
    struct named *named = load->named;
    free(named->damage);
    named->damage = failure && failure->status == STATUS_STORAGE ? strdup(failure->message) : NULL;
    if (failure) {
        load->task.error = *failure;
        error_within(&load->task.error, "%s '%s'", object_kind_name(named->place.kind),
                     named->place.name);
    } else if (load->resource) {
        named_hold(named, load->resource);
    } else {
        named->source = load->data;
    }
    if (failure && named->place.kind == OBJECT_KERNEL) {
        free(load->data);
    }
    object_release(load->resource);
    pool_give(&catalog_device(named->catalog)->pool, &load->staging);
    waiter_reset(&load->waiter);
    task_end(&load->task);
}

static void on_uploaded(void *load, const void *readback, const struct error *failure)
{
    (void)readback;
    end(load, failure);
}

static enum status upload(struct load *load, struct error *error)
{
    struct job *job = internal_job_create(load->named->catalog->scheduler, &load->waiter, error);
    if (!job) {
        return error->status;
    }
    // The slot is only lent: the job does not give back one that has no slab.
    struct buffer *staging = &job->areas[JOB_UPLOAD];
    staging->slot.span = load->staging.span;
    staging->resource.size = load->named->size;
    durable_copy_in(job, load->resource, range_whole(staging));
    return internal_job_submit(job, on_uploaded, load);
}

static enum status make_resource(struct load *load, struct error *error)
{
    struct named *named = load->named;
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    msgpack_object label;
    if (!zone) {
        return error_no_memory(error);
    }
    if (!message_unpack(named->label.bytes.items, named->label.bytes.count, zone, &label, error)) {
        load->resource = description_create(catalog_device(named->catalog), &load->waiter, &label,
                                            -1, NULL, error);
    }
    msgpack_zone_free(zone);
    if (load->resource) {
        resource_charge(load->resource, named->place.owner->account,
                        resource_footprint(load->resource));
    }
    if (load->resource && durable_size(load->resource) != named->size) {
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
    if ((load->resource || !make_resource(load, error)) &&
        !allocator_take(catalog_device(load->named->catalog), &load->waiter, GPU_HOST, size,
                        &load->staging, error)) {
        load->data = gpu_span_data(load->staging.span);
    }
    return error->status;
}

static void read_data(struct task *task)
{
    struct load *load = (struct load *)task;
    object_store_read_data(load->named, load->data, &load->waiter.failure);
    load->is_read = true;
}

static void advance(struct waiter *waiter);

static void after_reading(struct task *task)
{
    advance(&((struct load *)task)->waiter);
}

static void advance(struct waiter *waiter)
{
    struct load *load = container_of(waiter, struct load, waiter);
    struct error *error = &waiter->failure;
    if (!error->status && !load->is_read && !make_room(load, error)) {
        task_run(&load->task, read_data, after_reading);
        return;
    }
    if (!error->status && load->resource && !upload(load, error)) {
        return;
    }
    if (error->status != STATUS_BUSY) {
        end(load, error->status ? error : NULL);
    }
}

// The task's first step comes from the loop, so that it cannot end before its waiter waits.
static void do_nothing(struct task *task)
{
    (void)task;
}

enum status load_require(struct named *named, struct waiter *waiter, struct error *error)
{
    if (named->resource || named->source) {
        return STATUS_OK;
    }
    if (named->label.bytes.count == 0) {
        return error_set(error, STATUS_STORAGE, "%s '%s': %s", object_kind_name(named->place.kind),
                         named->place.name, named->damage ? named->damage : "it is damaged");
    }
    struct task_key key = catalog_key(&named->place);
    struct load *load = task_create(waiter->tasks, key, sizeof *load);
    if (!load) {
        return error_no_memory(error);
    }
    load->named = named;
    load->task.uses_disk = true;
    waiter_init(&load->waiter, waiter->tasks, advance);
    task_run(&load->task, do_nothing, after_reading);
    return task_join(waiter, key, error);
}
