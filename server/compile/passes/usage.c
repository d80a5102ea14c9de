// Finds what the entry point depends on, and which variables it may write.
#include "server/compile/passes/passes.h"

struct trace {
    struct module *module;
    ARRAY(struct instruction *) pending; // used, but not looked into yet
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
    if (instruction->op == SpvOpFunction) {
        for (struct instruction *body = instruction; body->op != SpvOpFunctionEnd;) {
            body = body->next;
            mark(trace, body);
        }
    }
}

static bool derives_pointer(const struct instruction *instruction)
{
    return instruction->op == SpvOpAccessChain || instruction->op == SpvOpInBoundsAccessChain ||
           instruction->op == SpvOpCopyObject;
}

// Any use of a pointer that is not known to be a read counts as a write, a call included.
static bool may_write(const struct instruction *instruction, uint32_t operand)
{
    switch (instruction->op) {
    case SpvOpLoad:
    case SpvOpAtomicLoad:
    case SpvOpArrayLength:
        return false;
    case SpvOpCopyMemory:
        return operand == 0;
    default:
        return !derives_pointer(instruction);
    }
}

static void mark_writes(const struct module *module, const struct instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->count; i++) {
        if (!instruction->is_id[i] || !may_write(instruction, i)) {
            continue;
        }
        struct instruction *source = module_definition(module, instruction->operands[i]);
        while (derives_pointer(source) && !source->written) {
            source->written = true;
            source = module_definition(module, source->operands[0]);
        }
        source->written = true;
    }
}

enum status pass_trace_usage(struct compilation *compilation, struct error *error)
{
    (void)error;
    struct trace trace = {&compilation->module};
    mark(&trace, module_definition(trace.module, compilation->entry->operands[1]));
    while (trace.pending.count) {
        struct instruction *instruction = trace.pending.items[--trace.pending.count];
        mark_dependencies(&trace, instruction);
        mark_writes(trace.module, instruction);
    }
    return STATUS_OK;
}
