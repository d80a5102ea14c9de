// The step that runs a client's kernel.
#include "server/ops/dispatch.h"

#include "server/base/arithmetic.h"
#include "server/debug/report.h"
#include "server/job/binding.h"
#include "server/job/loop_checks.h"
#include "server/job/precompile.h"
#include "server/ops/indirect.h"

enum {
    THREADS,
    GROUPS,
    INDIRECT,
    FIRST_RESOURCE
};

static const struct argument_rule rules[] = {
    [THREADS] = {"@threads", ARGUMENT_SIZE},
    [GROUPS] = {"@groups", ARGUMENT_SIZE},
    [INDIRECT] = {"@indirect", ARGUMENT_RANGE},
};

size_t dispatch_argument_count(const struct kernel *kernel)
{
    return FIRST_RESOURCE + kernel->interface.resource_count;
}

const struct argument_rule *dispatch_rule(const struct kernel *kernel, uint32_t index)
{
    return index < FIRST_RESOURCE
               ? &rules[index]
               : binding_rule(&kernel->interface.resources[index - FIRST_RESOURCE]);
}

struct target dispatch_resolve(const struct kernel *kernel, uint32_t *set_blocks, struct text name,
                               const msgpack_object *value, struct error *error)
{
    for (uint32_t i = 0; i < FIRST_RESOURCE; i++) {
        if (text_is(name, rules[i].name)) {
            return (struct target){TARGET_ARGUMENT, i};
        }
    }
    const struct interface *interface = &kernel->interface;
    const struct symbol *symbol =
        interface_find(interface, name, value->type == MSGPACK_OBJECT_MAP, error);
    if (symbol && symbol->kind == SYMBOL_RESOURCE) {
        return (struct target){TARGET_ARGUMENT, FIRST_RESOURCE + symbol->index};
    }
    if (symbol && symbol->kind == SYMBOL_PARAMETER) {
        int block = interface->parameters.items[symbol->index].block;
        *set_blocks |= block < 0 ? 0 : 1U << block;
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
    const uint32_t *most = job->device->info->groups;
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

void dispatch_expand(struct job *job, struct kernel *kernel, uint32_t set_blocks,
                     const struct argument *arguments, const uint8_t *constants)
{
    const struct interface *interface = &kernel->interface;
    struct use uses[LIMIT_KERNEL_RESOURCES + 1];
    struct launch launch = {
        .program = &kernel->program,
        .kernel = kernel,
        .uses = uses,
        .use_count = interface->binding_count,
        .push = constants,
        .push_size = interface->push_size,
        .indirect = arguments[INDIRECT].given,
    };
    if (arguments[THREADS].given + arguments[GROUPS].given + launch.indirect != 1) {
        error_set(job->error, STATUS_INVALID, "give one of '@threads', '@groups' and '@indirect'");
        return;
    }
    if (binding_resolve(job, interface, set_blocks, arguments + FIRST_RESOURCE, constants, uses) ||
        precompile_require(job, kernel, uses)) {
        return;
    }
    if (interface->checks_loops) {
        uses[launch.use_count - 1] = loop_checks_bind(job);
    }
    if (launch.indirect) {
        uses[launch.use_count++] = (struct use){indirect_clamp(job, arguments[INDIRECT].range)};
    } else {
        count_groups(job, interface, arguments, launch.groups);
    }
    if (!instrumentation_bindings(&kernel->instrumentation)) {
        job_launch(job, &launch);
        return;
    }
    report_launch(job, launch, uses, constants, arguments + FIRST_RESOURCE);
}
