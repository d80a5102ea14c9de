// Finds what the entry point depends on, and what it does to each variable.
#include "server/spirv/flow.h"

struct trace {
    struct module *module;
    ARRAY(struct instruction *) pending; // used, and not yet visited
};

static void mark(struct trace *trace, struct instruction *instruction)
{
    if (!instruction->used) {
        instruction->used = true;
        *arena_push(trace->module->arena, &trace->pending) = instruction;
    }
}

static void mark_dependencies(struct trace *trace, struct instruction *instruction)
{
    if (instruction->type) {
        mark(trace, module_definition(trace->module, instruction->type));
    }
    for (uint32_t i = 0; i < instruction->count; i++) {
        if (instruction->is_id[i]) {
            mark(trace, module_definition(trace->module, instruction->operands[i]));
        }
    }
    // A client binds a counter by binding its buffer, so using the counter uses the buffer.
    if (instruction->op == SpvOpVariable &&
        trace->module->ids.items[instruction->id].hints.counted) {
        mark(trace, trace->module->ids.items[instruction->id].hints.counted);
    }
    if (instruction->op == SpvOpFunction) {
        for (struct instruction *body = instruction; body->op != SpvOpFunctionEnd;) {
            body = body->next;
            mark(trace, body);
        }
    }
}

static unsigned change_by(const struct module *module, const struct instruction *atomic)
{
    uint64_t amount = 1;
    if (atomic->op == SpvOpAtomicIAdd || atomic->op == SpvOpAtomicISub) {
        if (!module_constant_bits(module, atomic->operands[3], 0, &amount) ||
            (amount != 1 && amount != UINT32_MAX)) {
            return ACCESS_CHANGE;
        }
    }
    bool adds = atomic->op == SpvOpAtomicIAdd || atomic->op == SpvOpAtomicIIncrement;
    return adds == (amount == 1) ? ACCESS_COUNT_UP : ACCESS_COUNT_DOWN;
}

// Any use of a pointer or an image that is not known here counts as a read and a write.
static unsigned access_by(const struct module *module, const struct instruction *user,
                          uint32_t operand)
{
    if (user->op == SpvOpImageTexelPointer) {
        return ACCESS_ATOMIC;
    }
    if (flow_passes_through(module, user)) {
        return 0;
    }
    switch (user->op) {
    case SpvOpFunctionCall:
    case SpvOpArrayLength:
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples:
        return 0;
    case SpvOpLoad:
    case SpvOpAtomicLoad:
    case SpvOpImageRead:
    case SpvOpImageFetch:
    case SpvOpImageGather:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleProjExplicitLod:
    case SpvOpImageDrefGather:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageSampleProjDrefExplicitLod:
        return ACCESS_READ;
    case SpvOpStore:
    case SpvOpImageWrite:
        return ACCESS_WRITE | ACCESS_CHANGE;
    case SpvOpCopyMemory:
        return operand == 0 ? ACCESS_WRITE | ACCESS_CHANGE : ACCESS_READ;
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicIAdd:
    case SpvOpAtomicISub:
        return ACCESS_READ | ACCESS_WRITE | change_by(module, user);
    default:
        return ACCESS_READ | ACCESS_WRITE | ACCESS_CHANGE;
    }
}

static void mark_accesses(const struct module *module, const struct instruction *user)
{
    for (uint32_t i = 0; i < user->count; i++) {
        if (user->is_id[i]) {
            module_definition(module, user->operands[i])->access |= access_by(module, user, i);
        }
    }
}

static void carry_accesses_to_variables(const struct module *module)
{
    flow_list flows = flow_find(module);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < flows.count; i++) {
            const struct flow *flow = &flows.items[i];
            changed |= (flow->result->access & ~flow->source->access) != 0;
            flow->source->access |= flow->result->access;
        }
    }
}

void module_trace_usage(struct module *module, const struct instruction *entry)
{
    struct trace trace = {module};
    mark(&trace, module_definition(module, entry->operands[1]));
    while (trace.pending.count) {
        struct instruction *instruction = trace.pending.items[--trace.pending.count];
        mark_dependencies(&trace, instruction);
        mark_accesses(module, instruction);
    }
    carry_accesses_to_variables(module);
}
