// Resolves a kernel's group size, which SPIR-V can declare in three ways.
#include <inttypes.h>

#include "server/compile/passes/passes.h"

static bool is_size_mode(const struct instruction *instruction)
{
    return (instruction->op == SpvOpExecutionMode || instruction->op == SpvOpExecutionModeId) &&
           (instruction->operands[1] == SpvExecutionModeLocalSize ||
            instruction->operands[1] == SpvExecutionModeLocalSizeId);
}

static bool is_size_built_in(const struct instruction *instruction)
{
    return instruction->op == SpvOpDecorate && instruction->operands[1] == SpvDecorationBuiltIn &&
           instruction->operands[2] == SpvBuiltInWorkgroupSize;
}

// Reads and removes every declaration of the size. The built-in comes last, and overrides modes.
static bool take_size(struct module *module, uint64_t size[3])
{
    bool known = false;
    for (struct instruction *statement = module->first; statement; statement = statement->next) {
        bool is_built_in = is_size_built_in(statement);
        if (!is_built_in && !is_size_mode(statement)) {
            continue;
        }
        known = true;
        for (uint32_t axis = 0; axis < 3; axis++) {
            if (is_built_in) {
                known &= module_constant_bits(module, statement->operands[0], axis, &size[axis]);
            } else if (statement->is_id[2 + axis]) {
                known &=
                    module_constant_bits(module, statement->operands[2 + axis], 0, &size[axis]);
            } else {
                size[axis] = statement->operands[2 + axis];
            }
        }
        module_remove(statement);
    }
    return known;
}

enum status pass_resolve_group_size(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    const struct target *target = &compilation->target;
    uint64_t stated[3] = {0};
    if (!take_size(module, stated)) {
        return error_set(error, STATUS_UNSUPPORTED, "cannot work out its group size");
    }
    uint32_t *size = compilation->interface.group_size;
    uint64_t threads = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        if (stated[axis] == 0 || stated[axis] > target->group_size[axis]) {
            return error_set(error, stated[axis] ? STATUS_OVER_LIMIT : STATUS_BAD_SHADER,
                             "its group size along %c is %" PRIu64 ", and the device takes 1 to %u",
                             (int)('x' + axis), stated[axis], target->group_size[axis]);
        }
        size[axis] = (uint32_t)stated[axis];
        threads *= size[axis];
    }
    if (threads > target->group_threads) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "its group size of %u x %u x %u is over the device's limit of %u threads",
                         size[0], size[1], size[2], target->group_threads);
    }
    struct instruction *mode = module_make(
        module, SpvOpExecutionMode, 0,
        OPERANDS(ID(compilation->entry->operands[1]), LITERAL(SpvExecutionModeLocalSize),
                 LITERAL(size[0]), LITERAL(size[1]), LITERAL(size[2])));
    module_insert_after(module, compilation->entry, mode);
    return STATUS_OK;
}
