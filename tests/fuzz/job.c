// Fuzzes the decoding of jobs, up to the commands that would be recorded for the GPU.
//
// An input is the message of a `job`, with three more keys: `kernel`, a compiler's result, which
// gets id 99; `changes`, as in a `run`; and `cpu`, which picks the device. The buffers are fixed.
#include "server/base/arithmetic.h"
#include "server/ops/builtin.h"
#include "server/ops/shader.h"
#include "server/resource/kernel.h"
#include "server/resource/render_target.h"
#include "server/resource/texture.h"
#include "server/session/client.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/job_mutator.h"

enum {
    KERNEL_ID = 99
};

#define PLAIN(bytes, ...)                                                                          \
    {                                                                                              \
        .resource = {.size = (bytes), __VA_ARGS__ }                                                \
    }
#define TEXTURE(kind, format, ...)                                                                 \
    {                                                                                              \
        TEXTURE_##kind, TEXEL_##format,                                                            \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

// Their ids count from 1, the buffers' first.
static const struct buffer buffer_models[JOB_BUFFERS] = {
    PLAIN(3 << 20),
    PLAIN(3 << 20),
    PLAIN(3 << 20, .on_host = true),
    PLAIN(3 << 20, .stride = 12),
    {.resource.size = 3072, .format = TEXEL_rgba8},
    PLAIN(UINT64_C(6) << 30),
    PLAIN(7),
    PLAIN(0),
};
static const struct gpu_image_desc texture_models[JOB_TEXTURES] = {
    TEXTURE(2D, rgba8, 64, 48, 1),       TEXTURE(2D, r32f, 64, 48, 1),
    TEXTURE(2D, rgba32f, 8192, 8192, 1), TEXTURE(1D, r16ui, 5, 1, 1),
    TEXTURE(3D, rg16f, 4, 5, 6),         TEXTURE(2D_ARRAY, r8, 3, 3, 2),
    TEXTURE(CUBE, rgba8_srgb, 8, 8, 6),
};

static struct gpu_info info = {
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
static struct device device;
static struct account account = {.limit = &(uint64_t){UINT64_MAX}};
static struct client client;
static struct buffer buffers[JOB_BUFFERS];
static struct buffer counters[JOB_BUFFERS];
static struct texture textures[JOB_TEXTURES];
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

void launch_indirect(struct job *job, struct variant variant, const struct use *uses,
                     const void *push) REPLACES(shader_launch_indirect);
void launch_indirect(struct job *job, struct variant variant, const struct use *uses,
                     const void *push)
{
    const struct shader *shader = variant.shader;
    job_launch(job, &(struct launch){NULL, NULL, uses, shader->binding_count + 1, push,
                                     shader->push_size, .indirect = true});
}

enum status require_target(struct texture *texture, const struct gpu_render_target_desc *desc,
                           struct waiter *waiter, struct error *error)
    REPLACES(render_target_require);
enum status require_target(struct texture *texture, const struct gpu_render_target_desc *desc,
                           struct waiter *waiter, struct error *error)
{
    (void)desc, (void)waiter;
    assert(texture->resource.is_texture);
    return error->status;
}

// ---- What must hold of a job that was accepted

// Vulkan limits a typed buffer by its elements, and any other by its bytes.
static void check_binding(const struct use *use)
{
    assert(use->range.offset % info.binding_alignment == 0);
    if (use->view.format) {
        assert(use->range.size / texel_size(use->view.format) <= info.typed_elements);
    } else {
        assert(use->range.size <= info.largest_binding);
    }
}

static void check_texel_copy(const struct use uses[2], const struct gpu_box boxes[2])
{
    for (int side = 0; side < 2; side++) {
        const struct texture *texture = uses[side].texture;
        if (!texture) {
            assert(uses[side].range.offset % 16 == 0);
            assert(uses[side].range.size >=
                   texture_box_bytes(&uses[!side].texture->desc, boxes[!side]));
            continue;
        }
        for (int axis = 0; axis < 3; axis++) {
            assert((uint64_t)boxes[side].origin[axis] + boxes[side].extent[axis] <=
                   texture_mip_box(&texture->desc, uses[side].view.mip).extent[axis]);
        }
    }
}

static void check_command(const struct job *job, const struct command *command)
{
    for (int axis = 0; axis < 3; axis++) {
        assert(command->groups[axis] <= info.groups[axis]);
    }
    if (command->use_count == 0) {
        return;
    }
    const struct use *uses = job->arrays.uses.items + command->first_use;
    for (uint32_t i = 0; i < command->use_count; i++) {
        struct range range = uses[i].range;
        assert(!uses[i].texture != !range.buffer);
        if (uses[i].texture) {
            continue;
        }
        // Memory comes in whole words, and a built-in may read the last one of an odd float16.
        bool reads_words = command->kind == COMMAND_DISPATCH && !command->kernel && !uses[i].writes;
        uint64_t end = round_up(range.buffer->resource.size, reads_words ? 4 : 1);
        assert(range.offset <= end && range.size <= end - range.offset);
        bool is_count = command->kind == COMMAND_DISPATCH_INDIRECT && i + 1 == command->use_count;
        if (command->kind >= COMMAND_DISPATCH && !is_count) {
            check_binding(&uses[i]);
        }
    }
    if (command->kind == COMMAND_FILL) {
        assert(uses[0].range.offset % 4 == 0 && uses[0].range.size % 4 == 0);
        assert(!uses[0].texture);
    } else if (command->kind == COMMAND_COPY) {
        assert(!uses[0].texture);
        assert(!uses[1].texture);
        assert(!range_overlaps(uses[0].range, uses[1].range));
    } else if (command->kind == COMMAND_COPY_TEXELS) {
        check_texel_copy(uses, (const void *)(job->arrays.payloads.items + command->payload));
    }
}

static void expand(struct prepared *prepared, msgpack_object_array changes)
{
    struct error error = {0};
    struct job *job = job_create(&client.context, &client.waiter, &error);
    assert(job);
    fuzz_check_status(prepared_expand(prepared, changes, job), &error);
    for (size_t i = 0; i < job->arrays.commands.count && !error.status; i++) {
        check_command(job, &job->arrays.commands.items[i]);
    }
    job_discard(job);
}

// ---- The set-up

static void set_up(bool is_cpu)
{
    info.is_cpu = is_cpu;
    info.matrices = is_cpu ? (struct gpu_matrix_shape){0} : (struct gpu_matrix_shape){16, 16, 16};
    info.subgroup_size = is_cpu ? 8 : 32;
    info.largest_binding = is_cpu ? 1 << 27 : UINT32_MAX;
    memset(info.abilities, UINT8_MAX, sizeof info.abilities);
    device_init(&device, NULL);
    device.info = &info;
    device.loop_limit = is_cpu ? 65535 : 0;
    context_init(&client.context, &device, &account, NULL);

    const struct object held = {OBJECT_RESOURCE, 1};
    for (size_t i = 0; i < JOB_BUFFERS; i++) {
        buffers[i] = buffer_models[i];
        buffers[i].resource.object = held;
        buffers[i].counter = &counters[i];
        counters[i] = (struct buffer){{held, .size = sizeof(uint32_t)}};
        counters[i].counter = &counters[i]; // a step may bind a counter where one is counted
        objects[1 + i] = &buffers[i].resource.object;
    }
    for (size_t i = 0; i < JOB_TEXTURES; i++) {
        struct gpu_image_desc desc = texture_models[i];
        desc.mips = mip_count(desc.kind, desc.extent);
        uint64_t size = texture_mip_offset(&desc, desc.mips);
        textures[i] = (struct texture){{held, .is_texture = true, .size = size}, desc};
        objects[1 + JOB_BUFFERS + i] = &textures[i].resource.object;
    }
    kernel = (struct kernel){.object = {OBJECT_KERNEL, 1}};
    client.ids.objects.items = objects;
    client.ids.objects.count = COUNT_OF(objects);
}

static void tear_down(void)
{
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        assert(buffers[i].resource.object.references == 1 &&
               counters[i].resource.object.references == 1);
    }
    for (size_t i = 0; i < COUNT_OF(textures); i++) {
        assert(textures[i].resource.object.references == 1);
    }
    assert(kernel.object.references == 1 && account.used == 0);
    interface_free(&kernel.interface);
    job_free_spares(&device);
}

// The seeds differ only in the built-in that they name, and libFuzzer keeps none that shows nothing
// new. These counters make each name count as coverage.
__attribute__((section("__libfuzzer_extra_counters"), used)) static uint8_t names_seen[4096];

static void count_names(const struct prepared *prepared)
{
    for (size_t i = 0; i < prepared->steps.count; i++) {
        const struct builtin *builtin = prepared->steps.items[i].builtin;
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
    bool has_kernel = !interface_read(&kernel.interface, compiled, &info, &(struct error){0});
    objects[KERNEL_ID] = has_kernel ? &kernel.object : NULL;

    struct error error = {0};
    msgpack_object_array changes = value_array(message_field(message, "changes"), 300, &error);
    struct prepared *prepared = prepared_create(client_scope(&client), message, &error);
    assert((prepared == NULL) == (error.status != STATUS_OK));
    if (prepared) {
        count_names(prepared);
        expand(prepared, changes);
        expand(prepared, (msgpack_object_array){0});
        struct prepared *derived = prepared_derive(prepared, changes, &error);
        object_release(&prepared->object);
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
