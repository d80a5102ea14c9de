// Writes a SPIR-V module: its types, constants, variables and functions.
#include "server/compile/hlsl/emit/builder.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    // A token that is read counts 1, and an instruction 4 and its operands. This allows kernels
    // of some 500,000 instructions, and keeps the compiler's memory under 300 MiB.
    MOST_WORK = 4 << 20,
    INSTRUCTION_WORK = 4
};

void builder_fail(struct builder *ir, const char *format, ...)
{
    char sentence[sizeof ir->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    token_error(ir->at, ir->error, "%s", sentence);
    longjmp(ir->on_failure, 1);
}

void builder_warn(struct builder *ir, const char *sentence)
{
    if (ir->is_quiet) {
        return;
    }
    const char *warning =
        arena_print(ir->arena, "%s:%u: warning: %s", ir->at->file, ir->at->line, sentence);
    if (!string_list_has(&ir->compilation->interface.warnings, warning)) {
        compilation_warn(ir->compilation, warning);
    }
}

void builder_spend(struct builder *ir, size_t work)
{
    ir->work += work;
    if (ir->work > MOST_WORK) {
        builder_fail(ir,
                     "the kernel is too large to compile: copy fewer large arrays, or split it");
    }
}

static bool has_result(SpvOp op, uint32_t type)
{
    return type || op == SpvOpLabel || op == SpvOpString || op == SpvOpExtInstImport ||
           (op >= SpvOpTypeVoid && op <= SpvOpTypePipe);
}

struct node *builder_make(struct builder *ir, SpvOp op, uint32_t type,
                          const struct operand *operands, size_t count)
{
    if (count > BUILDER_MOST_PARTS) {
        builder_fail(ir, "this has %zu parts, over the limit of %d: keep it in a buffer", count,
                     BUILDER_MOST_PARTS);
    }
    builder_spend(ir, INSTRUCTION_WORK + count);
    struct node *node = arena_allocate(ir->arena, 1, sizeof *node);
    module_rewrite(ir->module, &node->instruction, op, operands, count);
    node->instruction.type = type;
    node->at = ir->at;
    if (has_result(op, type)) {
        node->instruction.id = (uint32_t)ir->module->ids.count;
        arena_push(ir->arena, &ir->module->ids)->definition = &node->instruction;
    }
    return node;
}

struct node *builder_make_text(struct builder *ir, SpvOp op, const struct operand *operands,
                               size_t count, const char *text)
{
    size_t words = count + strlen(text) / sizeof(uint32_t) + 1;
    struct operand *room = arena_allocate(ir->arena, words, sizeof *room);
    for (size_t i = 0; i < count; i++) {
        room[i] = operands[i];
    }
    struct node *node = builder_make(ir, op, 0, room, words);
    memcpy(node->instruction.operands + count, text, strlen(text) + 1);
    return node;
}

struct node *builder_node(const struct builder *ir, uint32_t id)
{
    return (struct node *)module_definition(ir->module, id);
}

uint32_t builder_global(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                        size_t count)
{
    struct node *node = builder_make(ir, op, type, operands, count);
    *arena_push(ir->arena, &ir->globals) = node;
    return node->instruction.id;
}

uint32_t builder_intern(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                        size_t count)
{
    uint32_t hash = op * 31 + type;
    for (size_t i = 0; i < count; i++) {
        hash = (hash ^ hash >> 15 ^ operands[i].word) * 0x9e3779b1U;
    }
    struct node **bucket = &ir->interned[(hash ^ hash >> 16) % BUILDER_BUCKETS];
    for (const struct node *node = *bucket; node; node = node->next_alike) {
        const struct instruction *old = &node->instruction;
        bool is_same = old->op == op && old->type == type && old->count == count;
        for (size_t i = 0; is_same && i < count; i++) {
            is_same = old->operands[i] == operands[i].word;
        }
        if (is_same) {
            return old->id;
        }
    }
    struct node *node = builder_node(ir, builder_global(ir, op, type, operands, count));
    node->next_alike = *bucket;
    *bucket = node;
    return node->instruction.id;
}

uint32_t builder_uint_type(struct builder *ir)
{
    return builder_intern(ir, SpvOpTypeInt, 0, OPERANDS(LITERAL(32), LITERAL(0)));
}

uint32_t builder_pointer_type(struct builder *ir, SpvStorageClass storage, uint32_t pointee)
{
    return builder_intern(ir, SpvOpTypePointer, 0, OPERANDS(LITERAL(storage), ID(pointee)));
}

uint32_t builder_scalar(struct builder *ir, uint32_t type, uint64_t bits)
{
    const struct instruction *scalar = module_definition(ir->module, type);
    if (scalar->op == SpvOpTypeBool) {
        return builder_intern(ir, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type, NULL, 0);
    }
    // SPIR-V wants a narrow constant sign-extended if it is signed, and zero-extended otherwise.
    uint32_t spare = 64 - scalar->operands[0];
    bool is_signed = scalar->op == SpvOpTypeInt && scalar->operands[1];
    bits = is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
    struct operand words[] = {LITERAL((uint32_t)bits), LITERAL((uint32_t)(bits >> 32))};
    return builder_intern(ir, SpvOpConstant, type, words, spare ? 1 : 2);
}

uint32_t builder_uint(struct builder *ir, uint32_t number)
{
    return builder_scalar(ir, builder_uint_type(ir), number);
}

uint32_t builder_null(struct builder *ir, uint32_t type)
{
    const struct instruction *whole = module_definition(ir->module, type);
    if (whole->op == SpvOpTypeArray || whole->op == SpvOpTypeStruct) {
        return builder_intern(ir, SpvOpConstantNull, type, NULL, 0);
    }
    if (whole->op != SpvOpTypeVector) {
        return builder_scalar(ir, type, 0);
    }
    struct operand zero = ID(builder_scalar(ir, whole->operands[0], 0));
    return builder_intern(ir, SpvOpConstantComposite, type,
                          (struct operand[]){zero, zero, zero, zero}, whole->operands[1]);
}

bool builder_is_constant(const struct builder *ir, uint32_t id)
{
    SpvOp op = module_definition(ir->module, id)->op;
    return op >= SpvOpConstantTrue && op <= SpvOpConstantNull;
}

uint32_t builder_part_type(const struct builder *ir, uint32_t type, uint32_t index)
{
    const struct instruction *whole = module_definition(ir->module, type);
    return whole->operands[whole->op == SpvOpTypeStruct ? index : 0];
}

static uint32_t find_or_add_text(struct builder *ir, SpvOp op, const char *text)
{
    for (size_t i = 0; i < ir->imports.count; i++) {
        const struct instruction *old = &ir->imports.items[i]->instruction;
        if (old->op == op && strcmp(instruction_string(old, 0), text) == 0) {
            return old->id;
        }
    }
    builder_spend(ir, ir->imports.count);
    struct node *node = builder_make_text(ir, op, NULL, 0, text);
    *arena_push(ir->arena, &ir->imports) = node;
    return node->instruction.id;
}

uint32_t builder_import(struct builder *ir, const char *name)
{
    return find_or_add_text(ir, SpvOpExtInstImport, name);
}

uint32_t builder_string(struct builder *ir, const char *text)
{
    return find_or_add_text(ir, SpvOpString, text);
}

uint32_t builder_variable(struct builder *ir, SpvStorageClass storage, uint32_t type,
                          uint32_t initial, const char *name)
{
    struct node *node =
        builder_make(ir, SpvOpVariable, builder_pointer_type(ir, storage, type),
                     (struct operand[]){LITERAL(storage), ID(initial)}, initial ? 2 : 1);
    node_list *list = storage == SpvStorageClassFunction ? &ir->routine->head : &ir->globals;
    *arena_push(ir->arena, list) = node;
    if (name) {
        builder_name(ir, node->instruction.id, WHOLE, name);
    }
    return node->instruction.id;
}

uint32_t builder_builtin(struct builder *ir, SpvBuiltIn builtin, uint32_t type)
{
    uint32_t pointer = builder_pointer_type(ir, SpvStorageClassInput, type);
    size_t known = ir->globals.count;
    uint32_t id = builder_intern(ir, SpvOpVariable, pointer,
                                 OPERANDS(LITERAL(SpvStorageClassInput), LITERAL(builtin)));
    if (ir->globals.count > known) {
        DECORATE(ir, id, LITERAL(SpvDecorationBuiltIn), LITERAL(builtin));
    }
    return id;
}

uint32_t builder_table(struct builder *ir, uint32_t constant, const char *name)
{
    uint32_t pointer =
        builder_pointer_type(ir, SpvStorageClassPrivate, module_type_of(ir->module, constant)->id);
    size_t known = ir->globals.count;
    uint32_t id = builder_intern(ir, SpvOpVariable, pointer,
                                 OPERANDS(LITERAL(SpvStorageClassPrivate), ID(constant)));
    if (name && ir->globals.count > known) {
        builder_name(ir, id, WHOLE, name);
    }
    return id;
}

void builder_name(struct builder *ir, uint32_t id, uint32_t member, const char *name)
{
    struct operand target[] = {ID(id), LITERAL(member)};
    struct node *node = member == WHOLE ? builder_make_text(ir, SpvOpName, target, 1, name)
                                        : builder_make_text(ir, SpvOpMemberName, target, 2, name);
    *arena_push(ir->arena, &ir->annotations) = node;
}

void builder_annotate(struct builder *ir, SpvOp op, const struct operand *operands, size_t count)
{
    struct node *node = builder_make(ir, op, 0, operands, count);
    *arena_push(ir->arena, &ir->annotations) = node;
}

struct routine *builder_begin_routine(struct builder *ir, const char *name, uint32_t result,
                                      uint32_t *parameters, size_t count)
{
    struct operand *types = arena_allocate(ir->arena, count + 1, sizeof *types);
    types[0] = ID(result);
    for (size_t i = 0; i < count; i++) {
        types[i + 1] = ID(parameters[i]);
    }
    uint32_t signature = builder_intern(ir, SpvOpTypeFunction, 0, types, count + 1);
    struct routine *routine = arena_allocate(ir->arena, 1, sizeof *routine);
    struct node *node = builder_make(ir, SpvOpFunction, result,
                                     OPERANDS(LITERAL(SpvFunctionControlMaskNone), ID(signature)));
    node->routine = routine;
    routine->id = node->instruction.id;
    builder_name(ir, routine->id, WHOLE, name);
    *arena_push(ir->arena, &routine->head) = node;
    for (size_t i = 0; i < count; i++) {
        node = builder_make(ir, SpvOpFunctionParameter, parameters[i], NULL, 0);
        parameters[i] = node->instruction.id;
        *arena_push(ir->arena, &routine->head) = node;
    }
    node = builder_make(ir, SpvOpLabel, 0, NULL, 0);
    *arena_push(ir->arena, &routine->head) = node;
    *arena_push(ir->arena, &ir->routines) = routine;
    ir->routine = routine;
    return routine;
}

void builder_append(struct builder *ir, struct node *node)
{
    if (!ir->routine->is_unreachable) {
        node->routine = ir->routine;
        *arena_push(ir->arena, &ir->routine->body) = node;
    }
}

uint32_t builder_label(struct builder *ir)
{
    return builder_make(ir, SpvOpLabel, 0, NULL, 0)->instruction.id;
}

void builder_begin_block(struct builder *ir, uint32_t label)
{
    builder_append(ir, builder_node(ir, label));
}

uint32_t builder_refuse(struct builder *ir, uint32_t type, const char *format, ...)
{
    char sentence[sizeof ir->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    struct node *node = builder_make(ir, SpvOpUndef, type, NULL, 0);
    node->refusal = arena_print(ir->arena, "%s", sentence);
    builder_append(ir, node);
    return node->instruction.id;
}
