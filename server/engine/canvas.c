// Gives a texture what it takes to be drawn into.
#include "server/engine/canvas.h"

struct making {
    struct chore chore;
    struct gpu_canvas_desc desc;
    struct client *client; // kept alive for its account, which the texture may be charged to
    struct buffer *texture;
    uint64_t size;
    struct gpu_canvas *canvas;
};

static void make(struct chore *chore)
{
    struct making *making = (struct making *)chore;
    gpu_canvas_create(chore->engine->gpu, &making->desc, &making->canvas, &chore->error);
}

static void after_making(struct chore *chore)
{
    struct making *making = (struct making *)chore;
    if (making->canvas) {
        making->texture->holding.canvas = making->canvas;
        buffer_charge(making->texture, making->size);
    }
    object_release(&making->texture->object);
    client_release(making->client);
    chore_end(chore);
}

void canvas_require(struct job *job, struct buffer *texture, const struct gpu_canvas_desc *desc)
{
    if (texture->holding.canvas) {
        return;
    }
    struct engine *engine = job->client->engine;
    const uint32_t *extent = texture->texels.extent;
    uint64_t size =
        (texture->size + sizeof(float) * extent[0] * extent[1]) * engine->device->samples;
    struct chore_key key = {CHORE_CANVAS, {(uintptr_t)texture}};
    if (chore_join(job->requester, key, job->error) ||
        account_check(texture->account, size, job->error)) {
        return;
    }
    struct making *making = chore_create(engine, key, sizeof *making);
    if (!making) {
        error_no_memory(job->error);
        return;
    }
    making->desc = *desc;
    making->desc.target = texture->texels;
    making->client = job->client;
    making->texture = texture;
    making->size = size;
    job->client->references++;
    object_retain(&texture->object);
    chore_run(&making->chore, make, after_making);
    chore_join(job->requester, key, job->error);
}
