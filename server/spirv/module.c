// Edits a module's list of instructions, and looks up its types and constants.
#include "server/spirv/module.h"

#include <string.h>

struct instruction *module_make(struct module *module, SpvOp op, uint32_t type,
                                const struct operand *operands, size_t count)
{
    struct instruction *instruction = arena_allocate(module->arena, 1, sizeof *instruction);
    module_rewrite(module, instruction, op, operands, count);
    instruction->type = type;
    if (type || op == SpvOpExtInstImport || (op >= SpvOpTypeVoid && op <= SpvOpTypePipe)) {
        instruction->id = (uint32_t)module->ids.count;
        arena_push(module->arena, &module->ids)->definition = instruction;
    }
    return instruction;
}

uint32_t module_insert_after(struct module *module, struct instruction *place,
                             struct instruction *instruction)
{
    instruction->previous = place;
    instruction->next = place->next;
    if (place->next) {
        place->next->previous = instruction;
    }
    place->next = instruction;
    if (instruction_is_annotation(instruction)) {
        struct id_record *target = &module->ids.items[instruction->operands[0]];
        instruction->next_annotation = target->annotations;
        target->annotations = instruction;
    }
    return instruction->id;
}

uint32_t module_insert_before(struct module *module, struct instruction *place,
                              struct instruction *instruction)
{
    return module_insert_after(module, place->previous, instruction);
}

uint32_t module_emit(struct module *module, struct instruction *place, SpvOp op, uint32_t type,
                     const struct operand *operands, size_t count)
{
    struct instruction *instruction = module_make(module, op, type, operands, count);
    instruction->location = place->location;
    return module_insert_before(module, place, instruction);
}

void module_rewrite(struct module *module, struct instruction *instruction, SpvOp op,
                    const struct operand *operands, size_t count)
{
    instruction->op = op;
    instruction->count = (uint32_t)count;
    instruction->operands = arena_allocate(module->arena, count, sizeof(uint32_t) + sizeof(bool));
    instruction->is_id = (bool *)(instruction->operands + count);
    for (size_t i = 0; i < count; i++) {
        instruction->operands[i] = operands[i].word;
        instruction->is_id[i] = operands[i].is_id;
    }
}

void module_remove(struct instruction *instruction)
{
    instruction->op = SpvOpNop;
    instruction->type = 0;
    instruction->id = 0;
    instruction->count = 0;
}

void module_make_constant(struct module *module, struct instruction *instruction, uint64_t bits)
{
    const struct instruction *type = module_definition(module, instruction->type);
    if (type->op == SpvOpTypeBool) {
        module_rewrite(module, instruction, bits ? SpvOpConstantTrue : SpvOpConstantFalse, NULL, 0);
        return;
    }
    // SPIR-V wants a narrow constant sign-extended if it is signed, and zero-extended otherwise.
    uint32_t spare = 64 - type->operands[0];
    bool is_signed = type->op == SpvOpTypeInt && type->operands[1];
    bits = is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
    struct operand words[] = {LITERAL((uint32_t)bits), LITERAL((uint32_t)(bits >> 32))};
    module_rewrite(module, instruction, SpvOpConstant, words, spare ? 1 : 2);
}

// A new constant goes straight after its type, so that it precedes every possible use.
uint32_t module_constant(struct module *module, uint32_t type, uint64_t bits)
{
    struct instruction *place = module_definition(module, type);
    for (struct instruction *old = place->next; old->op == SpvOpConstant; old = old->next) {
        uint64_t old_bits;
        if (old->type == type && module_constant_bits(module, old->id, 0, &old_bits) &&
            old_bits == bits) {
            return old->id;
        }
    }
    struct instruction *constant = module_make(module, SpvOpConstant, type, NULL, 0);
    module_make_constant(module, constant, bits);
    return module_insert_after(module, place, constant);
}

uint32_t module_null(struct module *module, uint32_t type)
{
    struct instruction *place = module_definition(module, type);
    if (place->next->op == SpvOpConstantNull && place->next->type == type) {
        return place->next->id;
    }
    return module_insert_after(module, place,
                               module_make(module, SpvOpConstantNull, type, NULL, 0));
}

uint32_t module_type(struct module *module, SpvOp op, const struct operand *operands, size_t count)
{
    struct instruction *place = module->first;
    for (; place->op != SpvOpFunction; place = place->next) {
        bool is_same = place->op == op && place->count == count;
        for (size_t i = 0; is_same && i < count; i++) {
            is_same = place->operands[i] == operands[i].word;
        }
        if (is_same) {
            return place->id;
        }
    }
    return module_emit(module, place, op, 0, operands, count);
}

uint32_t module_glsl_import(struct module *module)
{
    static const char name[16] = "GLSL.std.450";
    struct instruction *place = module->first;
    for (; place->op != SpvOpMemoryModel; place = place->next) {
        if (place->op == SpvOpExtInstImport && strcmp(instruction_string(place, 0), name) == 0) {
            return place->id;
        }
    }
    struct operand room[sizeof name / sizeof(uint32_t)] = {{0}};
    struct instruction *import = module_make(module, SpvOpExtInstImport, 0, room, COUNT_OF(room));
    memcpy(import->operands, name, sizeof name);
    return module_insert_before(module, place, import);
}

struct instruction *module_definition(const struct module *module, uint32_t id)
{
    return module->ids.items[id].definition;
}

struct instruction *module_type_of(const struct module *module, uint32_t id)
{
    return module_definition(module, module_definition(module, id)->type);
}

struct instruction *module_pointee(const struct module *module, const struct instruction *pointer)
{
    return module_definition(module, module_definition(module, pointer->type)->operands[1]);
}

const struct instruction *module_scalar(const struct module *module, uint32_t type)
{
    const struct instruction *whole = module_definition(module, type);
    return whole->op == SpvOpTypeVector ? module_definition(module, whole->operands[0]) : whole;
}

bool instruction_is_access_chain(const struct instruction *instruction)
{
    return instruction->op == SpvOpAccessChain || instruction->op == SpvOpInBoundsAccessChain;
}

const char *instruction_string(const struct instruction *instruction, uint32_t operand)
{
    return (const char *)&instruction->operands[operand];
}

bool module_constant_bits(const struct module *module, uint32_t id, uint32_t component,
                          uint64_t *bits)
{
    const struct instruction *constant = module_definition(module, id);
    switch (constant->op) {
    case SpvOpConstant: {
        uint32_t spare = 64 - module_type_of(module, id)->operands[0];
        uint64_t high = constant->count > 1 ? constant->operands[1] : 0;
        *bits = (high << 32 | constant->operands[0]) << spare >> spare;
        return true;
    }
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstantNull:
        *bits = constant->op == SpvOpConstantTrue;
        return true;
    case SpvOpConstantComposite:
        return module_type_of(module, id)->op == SpvOpTypeVector && component < constant->count &&
               module_constant_bits(module, constant->operands[component], 0, bits);
    default:
        return false;
    }
}

uint64_t module_length(const struct module *module, const struct instruction *type)
{
    uint64_t length;
    switch (type->op) {
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
        return type->operands[1];
    case SpvOpTypeArray:
        return module_constant_bits(module, type->operands[1], 0, &length) ? length : 0;
    default:
        return 0;
    }
}
