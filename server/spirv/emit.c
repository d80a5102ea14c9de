// Inserts straight-line code before an instruction.
#include "server/spirv/emit.h"

#include <string.h>

enum {
    FIRST_VERSION_THAT_LISTS_ALL_VARIABLES = 0x10400
};

struct emitter emitter_make(struct module *module, struct instruction *entry)
{
    struct emitter emitter = {module, entry};
    emitter.boolean = module_type(module, SpvOpTypeBool, NULL, 0);
    emitter.uint = module_type(module, SpvOpTypeInt, OPERANDS(LITERAL(32), LITERAL(0)));
    emitter.uint3 = module_type(module, SpvOpTypeVector, OPERANDS(ID(emitter.uint), LITERAL(3)));
    return emitter;
}

static bool is_filler(const struct instruction *instruction)
{
    return instruction->op == SpvOpNop || instruction->op == SpvOpLine ||
           instruction->op == SpvOpNoLine;
}

// A merge instruction must stay next to its branch.
void emit_before(struct emitter *emitter, struct instruction *instruction)
{
    struct instruction *previous = instruction->previous;
    while (is_filler(previous)) {
        previous = previous->previous;
    }
    bool is_merge = previous->op == SpvOpSelectionMerge || previous->op == SpvOpLoopMerge;
    emitter->place = is_merge ? previous : instruction;
}

void emit_after(struct emitter *emitter, struct instruction *instruction)
{
    struct instruction *next = instruction->next;
    while (is_filler(next) || next->op == SpvOpPhi || next->op == SpvOpVariable) {
        next = next->next;
    }
    emitter->place = next;
}

void emit_at_start(struct emitter *emitter, struct instruction *function)
{
    while (function->op != SpvOpLabel) {
        function = function->next;
    }
    emit_after(emitter, function);
}

void emit_at_end(struct emitter *emitter, struct instruction *function)
{
    while (function->op != SpvOpReturn) {
        function = function->next;
    }
    emitter->place = function;
}

uint32_t emit(struct emitter *emitter, SpvOp op, uint32_t type, const uint32_t *ids, size_t count)
{
    struct operand *operands = arena_allocate(emitter->module->arena, count + 1, sizeof *operands);
    for (size_t i = 0; i < count; i++) {
        operands[i] = ID(ids[i]);
    }
    return module_emit(emitter->module, emitter->place, op, type, operands, count);
}

uint32_t emit_number(struct emitter *emitter, uint32_t number)
{
    return module_constant(emitter->module, emitter->uint, number);
}

uint32_t emit_uint(struct emitter *emitter, SpvOp op, uint32_t left, uint32_t right)
{
    return emit(emitter, op, emitter->uint, IDS(left, right));
}

uint32_t emit_test(struct emitter *emitter, SpvOp op, uint32_t left, uint32_t right)
{
    return emit(emitter, op, emitter->boolean, IDS(left, right));
}

uint32_t emit_has_bits(struct emitter *emitter, uint32_t word, uint32_t bits)
{
    uint32_t mask = emit_number(emitter, bits);
    return emit_test(emitter, SpvOpIEqual, emit_uint(emitter, SpvOpBitwiseAnd, word, mask), mask);
}

uint32_t emit_is_zero(struct emitter *emitter, uint32_t scalar)
{
    const struct instruction *type = module_type_of(emitter->module, scalar);
    if (type->op == SpvOpTypeBool) {
        return emit_not(emitter, scalar);
    }
    return emit_test(emitter, type->op == SpvOpTypeFloat ? SpvOpFOrdEqual : SpvOpIEqual, scalar,
                     module_constant(emitter->module, type->id, 0));
}

uint32_t emit_extract(struct emitter *emitter, uint32_t composite, uint32_t index)
{
    struct module *module = emitter->module;
    return module_emit(module, emitter->place, SpvOpCompositeExtract,
                       type_part(module, module_type_of(module, composite), index)->id,
                       OPERANDS(ID(composite), LITERAL(index)));
}

uint32_t emit_load(struct emitter *emitter, uint32_t pointer)
{
    uint32_t type = module_type_of(emitter->module, pointer)->operands[1];
    return emit(emitter, SpvOpLoad, type, IDS(pointer));
}

void emit_store(struct emitter *emitter, uint32_t pointer, uint32_t value)
{
    emit(emitter, SpvOpStore, 0, IDS(pointer, value));
}

uint32_t emit_and(struct emitter *emitter, uint32_t left, uint32_t right)
{
    if (left == NEVER || right == ALWAYS) {
        return left;
    }
    if (right == NEVER || left == ALWAYS) {
        return right;
    }
    return emit_test(emitter, SpvOpLogicalAnd, left, right);
}

uint32_t emit_or(struct emitter *emitter, uint32_t left, uint32_t right)
{
    if (left == ALWAYS || right == NEVER) {
        return left;
    }
    if (right == ALWAYS || left == NEVER) {
        return right;
    }
    return emit_test(emitter, SpvOpLogicalOr, left, right);
}

uint32_t emit_not(struct emitter *emitter, uint32_t condition)
{
    if (condition == ALWAYS || condition == NEVER) {
        return condition == ALWAYS ? NEVER : ALWAYS;
    }
    return emit(emitter, SpvOpLogicalNot, emitter->boolean, IDS(condition));
}

uint32_t emit_select(struct emitter *emitter, uint32_t condition, uint32_t yes, uint32_t no)
{
    if (condition == ALWAYS || condition == NEVER) {
        return condition == ALWAYS ? yes : no;
    }
    uint32_t type = module_definition(emitter->module, yes)->type;
    return emit(emitter, SpvOpSelect, type, IDS(condition, yes, no));
}

uint32_t emit_condition(struct emitter *emitter, uint32_t condition)
{
    return condition == ALWAYS || condition == NEVER
               ? module_constant(emitter->module, emitter->boolean, condition == ALWAYS)
               : condition;
}

size_t emit_words(struct emitter *emitter, uint32_t scalar, uint32_t words[2])
{
    struct module *module = emitter->module;
    const struct instruction *type = module_type_of(module, scalar);
    if (type->op == SpvOpTypeBool) {
        words[0] = emit_select(emitter, scalar, emit_number(emitter, 1), emit_number(emitter, 0));
        return 1;
    }
    uint32_t width = type->operands[0];
    if (width == 64) {
        uint32_t pair =
            module_type(module, SpvOpTypeVector, OPERANDS(ID(emitter->uint), LITERAL(2)));
        uint32_t both = emit(emitter, SpvOpBitcast, pair, IDS(scalar));
        words[0] = emit_extract(emitter, both, 0);
        words[1] = emit_extract(emitter, both, 1);
        return 2;
    }
    if (width < 32 && type->op == SpvOpTypeFloat) {
        uint32_t wide = module_type(module, SpvOpTypeFloat, OPERANDS(LITERAL(32)));
        scalar = emit(emitter, SpvOpFConvert, wide, IDS(scalar));
    } else if (width < 32) {
        scalar = emit(emitter, type->operands[1] ? SpvOpSConvert : SpvOpUConvert, emitter->uint,
                      IDS(scalar));
    }
    bool is_uint = module_definition(module, scalar)->type == emitter->uint;
    words[0] = is_uint ? scalar : emit(emitter, SpvOpBitcast, emitter->uint, IDS(scalar));
    return 1;
}

uint32_t emit_index(struct emitter *emitter, uint32_t index)
{
    uint32_t words[2];
    if (emit_words(emitter, index, words) == 1) {
        return words[0];
    }
    uint32_t fits = emit_test(emitter, SpvOpIEqual, words[1], emit_number(emitter, 0));
    return emit_select(emitter, fits, words[0], emit_number(emitter, UINT32_MAX));
}

static void add_to_interface(struct emitter *emitter, uint32_t variable)
{
    struct instruction *entry = emitter->entry;
    struct operand *operands =
        arena_allocate(emitter->module->arena, entry->count + 1, sizeof *operands);
    for (uint32_t i = 0; i < entry->count; i++) {
        operands[i] = (struct operand){entry->operands[i], entry->is_id[i]};
    }
    operands[entry->count] = ID(variable);
    module_rewrite(emitter->module, entry, entry->op, operands, entry->count + 1);
}

uint32_t emit_global(struct emitter *emitter, struct instruction *instruction)
{
    struct module *module = emitter->module;
    struct instruction *place = module->first;
    while (place->op != SpvOpFunction) {
        place = place->next;
    }
    if (instruction->op == SpvOpVariable &&
        (module->version >= FIRST_VERSION_THAT_LISTS_ALL_VARIABLES ||
         instruction->operands[0] == SpvStorageClassInput)) {
        add_to_interface(emitter, instruction->id);
    }
    return module_insert_before(module, place, instruction);
}

uint32_t emit_pointer_type(struct emitter *emitter, SpvStorageClass storage, uint32_t type)
{
    return module_type(emitter->module, SpvOpTypePointer, OPERANDS(LITERAL(storage), ID(type)));
}

uint32_t emit_variable(struct emitter *emitter, uint32_t type)
{
    struct module *module = emitter->module;
    uint32_t pointer = emit_pointer_type(emitter, SpvStorageClassPrivate, type);
    uint32_t zero = module_null(module, type);
    return emit_global(emitter, module_make(module, SpvOpVariable, pointer,
                                            OPERANDS(LITERAL(SpvStorageClassPrivate), ID(zero))));
}

void emit_decoration(struct emitter *emitter, struct instruction *decoration)
{
    struct instruction *place = emitter->entry;
    while (place->op < SpvOpTypeVoid || place->op > SpvOpTypeForwardPointer) {
        place = place->next;
    }
    module_insert_before(emitter->module, place, decoration);
}

void emit_capability(struct emitter *emitter, SpvCapability capability)
{
    struct module *module = emitter->module;
    for (struct instruction *item = module->first; item->op != SpvOpMemoryModel;
         item = item->next) {
        if (item->op == SpvOpCapability && item->operands[0] == capability) {
            return;
        }
    }
    module_insert_after(module, module->first,
                        module_make(module, SpvOpCapability, 0, OPERANDS(LITERAL(capability))));
}

struct instruction *emit_copy(struct emitter *emitter, const struct instruction *original)
{
    struct module *module = emitter->module;
    struct instruction *copy = arena_allocate(module->arena, 1, sizeof *copy);
    *copy = *original;
    copy->next_annotation = NULL;
    copy->operands = arena_allocate(module->arena, copy->count + 1, sizeof *copy->operands);
    memcpy(copy->operands, original->operands, copy->count * sizeof *copy->operands);
    if (copy->id) {
        copy->id = (uint32_t)module->ids.count;
        arena_push(module->arena, &module->ids)->definition = copy;
    }
    return copy;
}

uint64_t type_part_count(const struct module *module, const struct instruction *type)
{
    return type->op == SpvOpTypeStruct ? type->count : module_length(module, type);
}

struct instruction *type_part(const struct module *module, const struct instruction *type,
                              uint64_t index)
{
    return module_definition(module, type->operands[type->op == SpvOpTypeStruct ? index : 0]);
}

bool type_is_scalar(const struct instruction *type)
{
    return type->op == SpvOpTypeBool || type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat;
}
