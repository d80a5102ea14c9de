// Fuzzes the decoding of jobs, up to the commands that would be recorded for the GPU.
//
// An input is the message of a `job`, with three more keys: `kernel`, a compiler's result, which
// gets id 99; `changes`, as in a `run`; and `cpu`, which picks the device. The buffers are fixed.
#include "server/arithmetic.h"
#include "server/engine/canvas.h"
#include "server/engine/kernel.h"
#include "server/engine/recipe.h"
#include "server/engine/texture.h"
#include "server/ops/builtin.h"
#include "server/ops/shader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job_mutator.h"

enum {
    KERNEL_ID = 99
};

#define PLAIN(bytes, ...)                                                                          \
    {                                                                                              \
        .size = (bytes), __VA_ARGS__                                                               \
    }
#define TEXTURE(kind, format, ...)                                                                 \
    {                                                                                              \
        .texels = { TEXTURE_##kind, TEXEL_##format, {__VA_ARGS__} }                                \
    }

// Their ids count from 1.
static const struct buffer models[JOB_BUFFERS + JOB_TEXTURES] = {
    PLAIN(3 << 20),
    PLAIN(3 << 20),
    PLAIN(3 << 20, .on_host = true),
    PLAIN(3 << 20, .stride = 12),
    PLAIN(3072, .texels.format = TEXEL_rgba8),
    PLAIN(UINT64_C(6) << 30),
    PLAIN(7),
    PLAIN(0),
    TEXTURE(2D, rgba8, 64, 48, 1),
    TEXTURE(2D, r32f, 64, 48, 1),
    TEXTURE(2D, rgba32f, 8192, 8192, 1),
    TEXTURE(1D, r16ui, 5, 1, 1),
    TEXTURE(3D, rg16f, 4, 5, 6),
    TEXTURE(2D_ARRAY, r8, 3, 3, 2),
    TEXTURE(CUBE, rgba8_srgb, 8, 8, 6),
};

static struct gpu_info device = {
    .samples = 4,
    .has_wide_atomics = true,
    .largest_block = UINT64_C(8) << 30,
    .binding_alignment = 16,
    .groups = {65535, 65535, 65535},
    .group_size = {1024, 1024, 64},
    .group_threads = 1024,
    .group_memory = 32768,
    .push_size = 128,
    .uniform_size = 65536,
    .typed_elements = 1 << 27,
};
static struct engine engine = {.device = &device};
static struct client client = {.engine = &engine, .requester.engine = &engine};
static struct buffer buffers[COUNT_OF(models)];
static struct buffer counters[COUNT_OF(models)];
static struct kernel kernel;
static struct object *objects[KERNEL_ID + 1];

// ---- In place of what needs a device

void launch(struct job *job, struct variant variant, const struct use *uses, const void *push,
            uint32_t groups_x, uint32_t groups_y) REPLACES(shader_launch);
void launch(struct job *job, struct variant variant, const struct use *uses, const void *push,
            uint32_t groups_x, uint32_t groups_y)
{
    const struct shader *shader = variant.shader;
    job_launch(job, &(struct launch){NULL,
                                     NULL,
                                     uses,
                                     shader->binding_count,
                                     push,
                                     shader->push_size,
                                     {groups_x, groups_y, 1}});
}

void require_canvas(struct job *job, struct buffer *texture, const struct gpu_canvas_desc *desc)
    REPLACES(canvas_require);
void require_canvas(struct job *job, struct buffer *texture, const struct gpu_canvas_desc *desc)
{
    (void)job;
    (void)desc;
    assert(buffer_is_texture(texture));
}

// ---- What must hold of a job that was accepted

static void check_binding(struct range range)
{
    assert(buffer_is_texture(range.buffer) ||
           (range.offset % device.binding_alignment == 0 && range.size <= device.largest_binding));
}

static void check_texel_copy(const struct use uses[2], const struct gpu_box boxes[2])
{
    for (int side = 0; side < 2; side++) {
        const struct buffer *buffer = uses[side].range.buffer;
        if (!buffer_is_texture(buffer)) {
            assert(uses[side].range.offset % 16 == 0);
            assert(uses[side].range.size >=
                   texture_box_bytes(uses[!side].range.buffer, &boxes[!side]));
            continue;
        }
        for (int axis = 0; axis < 3; axis++) {
            assert((uint64_t)boxes[side].origin[axis] + boxes[side].extent[axis] <=
                   buffer->texels.extent[axis]);
        }
    }
}

static void check_command(const struct job *job, const struct command *command)
{
    for (int axis = 0; axis < 3; axis++) {
        assert(command->groups[axis] <= device.groups[axis]);
    }
    if (command->use_count == 0) {
        return;
    }
    const struct use *uses = job->arrays.uses.items + command->first_use;
    for (uint32_t i = 0; i < command->use_count; i++) {
        struct range range = uses[i].range;
        // Memory comes in whole words, and a built-in may read the last one of an odd float16.
        bool reads_words = command->kind == COMMAND_DISPATCH && !command->kernel && !uses[i].writes;
        uint64_t end = round_up(range.buffer->size, reads_words ? 4 : 1);
        assert(range.offset <= end && range.size <= end - range.offset);
        bool is_count = command->kind == COMMAND_DISPATCH_INDIRECT && i + 1 == command->use_count;
        if (command->kind >= COMMAND_DISPATCH && !is_count) {
            check_binding(range);
        }
    }
    if (command->kind == COMMAND_FILL) {
        assert(uses[0].range.offset % 4 == 0 && uses[0].range.size % 4 == 0);
        assert(!buffer_is_texture(uses[0].range.buffer));
    } else if (command->kind == COMMAND_COPY) {
        assert(!buffer_is_texture(uses[0].range.buffer));
        assert(!buffer_is_texture(uses[1].range.buffer));
        assert(!range_overlaps(uses[0].range, uses[1].range));
    } else if (command->kind == COMMAND_COPY_TEXELS) {
        check_texel_copy(uses, (const void *)(job->arrays.payloads.items + command->payload));
    }
}

static void expand(struct recipe *recipe, msgpack_object_array changes)
{
    struct error error = {0};
    struct job *job = job_create(&client, &client.requester, &error);
    assert(job);
    fuzz_check_status(recipe_expand(recipe, changes, job), &error);
    for (size_t i = 0; i < job->arrays.commands.count && !error.status; i++) {
        check_command(job, &job->arrays.commands.items[i]);
    }
    job_discard(job);
}

// ---- The set-up

static void set_up(bool is_cpu)
{
    device.is_cpu = is_cpu;
    device.has_half_matrices = !is_cpu;
    device.subgroup_size = is_cpu ? 8 : 32;
    device.largest_binding = is_cpu ? 1 << 27 : UINT32_MAX;
    memset(device.abilities, UINT8_MAX, sizeof device.abilities);
    engine.loop_limit = is_cpu ? 65535 : 0;
    engine.spare_job_count = 0;
    list_init(&engine.spare_jobs);
    pool_init(&engine.pool);

    for (size_t i = 0; i < COUNT_OF(models); i++) {
        struct buffer *buffer = &buffers[i];
        *buffer = models[i];
        buffer->object = (struct object){OBJECT_BUFFER, 1, &engine};
        counters[i] = (struct buffer){.object = buffer->object, .size = sizeof(uint32_t)};
        counters[i].counter = &counters[i]; // a step may bind a counter where one is counted
        if (buffer_is_texture(buffer)) {
            struct gpu_box whole = {0};
            memcpy(whole.extent, buffer->texels.extent, sizeof whole.extent);
            buffer->size = texture_box_bytes(buffer, &whole);
        } else {
            buffer->counter = &counters[i];
        }
        objects[i + 1] = &buffer->object;
    }
    kernel = (struct kernel){.object = {OBJECT_KERNEL, 1, &engine}};
    client.account = (struct account){.limit = UINT64_MAX};
    client.objects.items = objects;
    client.objects.count = COUNT_OF(objects);
}

static void tear_down(void)
{
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        assert(buffers[i].object.references == 1 && counters[i].object.references == 1);
    }
    assert(kernel.object.references == 1 && client.account.used == 0);
    interface_free(&kernel.interface);
    job_free_spares(&engine);
}

// The seeds differ only in the built-in that they name, and libFuzzer keeps none that shows nothing
// new. These counters make each name count as coverage.
__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t names_seen[4096];

static void count_names(const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->steps.count; i++) {
        const struct builtin *builtin = recipe->steps.items[i].builtin;
        size_t hash = 0;
        for (const char *letter = builtin ? builtin->name : ""; *letter; letter++) {
            hash = hash * 31 + (unsigned char)*letter;
        }
        names_seen[hash % sizeof names_seen] = 1;
    }
}

static void decode(const msgpack_object *message)
{
    set_up(value_flag(message_field(message, "cpu"), &(struct error){0}));
    const msgpack_object *compiled = message_field(message, "kernel").object;
    bool has_kernel = !interface_read(&kernel.interface, compiled, &device, &(struct error){0});
    objects[KERNEL_ID] = has_kernel ? &kernel.object : NULL;

    struct error error = {0};
    msgpack_object_array changes = value_array(message_field(message, "changes"), 300, &error);
    struct recipe *recipe = recipe_create(&client, message, &error);
    assert((recipe == NULL) == (error.status != STATUS_OK));
    if (recipe) {
        count_names(recipe);
        expand(recipe, changes);
        expand(recipe, (msgpack_object_array){0});
        struct recipe *derived = recipe_derive(recipe, changes, &error);
        object_release(&recipe->object);
        if (derived) {
            expand(derived, (msgpack_object_array){0});
            object_release(&derived->object);
        }
    }
    tear_down();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    assert(zone);
    msgpack_object message;
    if (!message_unpack(data, size, zone, &message, &(struct error){0})) {
        decode(&message);
    }
    msgpack_zone_free(zone);
    return 0;
}
