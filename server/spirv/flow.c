// Follows pointers, images and samplers through access chains, loads, copies and calls.
#include "server/spirv/flow.h"

bool flow_is_handle(const struct module *module, const struct instruction *type)
{
    if (type->op == SpvOpTypePointer) {
        type = module_definition(module, type->operands[1]);
    }
    return type->op == SpvOpTypeImage || type->op == SpvOpTypeSampler ||
           type->op == SpvOpTypeSampledImage;
}

bool flow_passes_through(const struct module *module, const struct instruction *instruction)
{
    switch (instruction->op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCopyObject:
    case SpvOpImageTexelPointer:
    case SpvOpSampledImage:
    case SpvOpImage:
        return true;
    case SpvOpLoad:
        return flow_is_handle(module, module_definition(module, instruction->type));
    default:
        return false;
    }
}

static void add_arguments(const struct module *module, const struct instruction *call,
                          flow_list *flows)
{
    struct instruction *parameter = module_definition(module, call->operands[0]);
    for (uint32_t i = 1; i < call->count; i++) {
        do {
            parameter = parameter->next;
        } while (parameter->op != SpvOpFunctionParameter);
        *arena_push(module->arena, flows) =
            (struct flow){module_definition(module, call->operands[i]), parameter};
    }
}

flow_list flow_find(const struct module *module)
{
    struct instruction *last = module->first;
    while (last->next) {
        last = last->next;
    }
    flow_list flows = {0};
    for (struct instruction *item = last; item; item = item->previous) {
        if (item->used && item->op == SpvOpFunctionCall) {
            add_arguments(module, item, &flows);
        } else if (item->used && flow_passes_through(module, item)) {
            *arena_push(module->arena, &flows) =
                (struct flow){module_definition(module, item->operands[0]), item};
        }
    }
    return flows;
}
