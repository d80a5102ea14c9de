// The step that runs a client's kernel.
#include "server/engine/dispatch.h"

#include <inttypes.h>

#include "server/arithmetic.h"

enum {
    THREADS,
    GROUPS,
    FIRST_RESOURCE
};

static const struct argument_rule rules[] = {
    [THREADS] = {"@threads", ARGUMENT_SIZE},
    [GROUPS] = {"@groups", ARGUMENT_SIZE},
    [FIRST_RESOURCE] = {.kind = ARGUMENT_RANGE},
};

size_t dispatch_argument_count(const struct kernel *kernel)
{
    return FIRST_RESOURCE + kernel->interface.resource_count;
}

const struct argument_rule *dispatch_rule(uint32_t index)
{
    return &rules[smaller(index, FIRST_RESOURCE)];
}

struct target dispatch_resolve(struct step *step, struct text name, const msgpack_object *value,
                               struct error *error)
{
    for (uint32_t i = 0; i < FIRST_RESOURCE; i++) {
        if (text_is(name, rules[i].name)) {
            return (struct target){TARGET_ARGUMENT, i};
        }
    }
    const struct interface *interface = &step->kernel->interface;
    const struct symbol *symbol =
        interface_find(interface, name, value->type == MSGPACK_OBJECT_MAP, error);
    if (symbol && symbol->kind == SYMBOL_RESOURCE) {
        return (struct target){TARGET_ARGUMENT, FIRST_RESOURCE + symbol->index};
    }
    if (symbol && symbol->kind == SYMBOL_PARAMETER) {
        int block = interface->parameters.items[symbol->index].block;
        step->set_blocks |= block < 0 ? 0 : 1U << block;
        return (struct target){TARGET_PARAMETER, symbol->index};
    }
    if (symbol && symbol->kind == SYMBOL_CONSTANT) {
        error_set(error, STATUS_INVALID,
                  "'%.*s' is a specialisation constant: give it when the kernel is loaded",
                  TEXT_ARGUMENTS(name));
    }
    return (struct target){TARGET_NOWHERE};
}

struct text dispatch_target_name(const struct kernel *kernel, struct target target)
{
    if (target.kind == TARGET_PARAMETER) {
        return kernel->interface.parameters.items[target.index].name;
    }
    return target.index < FIRST_RESOURCE
               ? text_of(rules[target.index].name)
               : kernel->interface.resources[target.index - FIRST_RESOURCE].name;
}

static void count_groups(const struct job *job, const struct interface *interface,
                         const struct argument *arguments, uint32_t groups[3])
{
    const uint32_t *most = job->client->engine->device->groups;
    if (arguments[THREADS].given == arguments[GROUPS].given) {
        error_set(job->error, STATUS_INVALID, "give either '@threads' or '@groups'");
    }
    for (int axis = 0; axis < 3; axis++) {
        groups[axis] = arguments[GROUPS].given
                           ? arguments[GROUPS].size[axis]
                           : divide_up(arguments[THREADS].size[axis], interface->group_size[axis]);
        if (groups[axis] > most[axis]) {
            error_set(job->error, STATUS_OVER_LIMIT,
                      "%u groups along %c are more than this device takes (%u); spread them over "
                      "two axes",
                      groups[axis], "xyz"[axis], most[axis]);
        }
    }
}

static void check_elements(const struct resource *resource, struct range range, struct error *error)
{
    uint32_t stride = range.buffer->stride;
    if (stride && stride != resource->stride && !resource->header) {
        error_set(error, STATUS_INVALID,
                  "the buffer's elements of %u bytes do not fit the kernel's (%u bytes)", stride,
                  resource->stride);
    } else if (range.size < resource->header) {
        error_set(error, STATUS_INVALID,
                  "%" PRIu64 " bytes do not hold the %u that come before the kernel's elements",
                  range.size, resource->header);
    } else if (resource->stride && (range.size - resource->header) % resource->stride) {
        error_set(error, STATUS_INVALID,
                  "%" PRIu64 " bytes are not a whole number of the kernel's elements (%u bytes)",
                  range.size - resource->header, resource->stride);
    }
}

static struct range bind_uniforms(struct job *job, const struct resource *resource,
                                  const struct argument *argument, bool has_parameters,
                                  const uint8_t *constants)
{
    if (!argument->given) {
        return job_uniforms(job, constants + resource->constants_offset, resource->stride);
    }
    if (has_parameters) {
        error_set(job->error, STATUS_INVALID, "either bind the block or set its members, not both");
    } else if (argument->range.size < resource->stride) {
        error_set(job->error, STATUS_INVALID, "%" PRIu64 " bytes do not fill the block (%u bytes)",
                  argument->range.size, resource->stride);
    }
    return range_part(argument->range, 0, resource->stride);
}

static struct range bind_storage(struct job *job, const struct resource *resource,
                                 const struct argument *argument)
{
    if (argument->given) {
        check_elements(resource, argument->range, job->error);
    } else {
        error_set(job->error, STATUS_INVALID, "the kernel uses it, but nothing is bound to it");
    }
    return argument->range;
}

void dispatch_expand(struct job *job, const struct step *step, const struct argument *arguments,
                     const uint8_t *constants)
{
    struct kernel *kernel = step->kernel;
    const struct interface *interface = &kernel->interface;
    struct use uses[LIMIT_KERNEL_RESOURCES];
    for (uint32_t i = 0; i < interface->resource_count; i++) {
        const struct resource *resource = &interface->resources[i];
        const struct argument *argument = &arguments[FIRST_RESOURCE + i];
        uses[i].writes = resource->writable;
        uses[i].range =
            resource->kind == GPU_UNIFORM_BUFFER
                ? bind_uniforms(job, resource, argument, step->set_blocks >> i & 1, constants)
                : bind_storage(job, resource, argument);
        if (job->error->status || job_check_binding(job, uses[i].range)) {
            error_within(job->error, "'%.*s'", TEXT_ARGUMENTS(resource->name));
            return;
        }
    }
    struct launch launch = {
        .pipeline = kernel->pipeline,
        .kernel = kernel,
        .uses = uses,
        .use_count = interface->resource_count,
        .push = constants,
        .push_size = interface->push_size,
    };
    count_groups(job, interface, arguments, launch.groups);
    job_launch(job, &launch);
}
