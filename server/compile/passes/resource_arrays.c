// Splits each array of buffers, textures or samplers into a variable for each element.
//
// Devices differ in whether an index may vary, and none checks it. So an instruction that reaches
// an element through a variable index moves into a function of its own, with a switch that has a
// copy of it for each element. An index that matches no case reads zero and writes nothing.
#include "server/compile/passes/passes.h"
#include "server/spirv/flow.h"

// Both bound the compiler's work. A kernel may use far fewer elements than it may declare.
enum {
    MOST_ELEMENTS = 4096,
    MOST_COPIES = 100000
};

typedef ARRAY(struct operand) operand_list;

struct split {
    struct module *module;
    struct instruction *last; // of the module
    size_t elements_left;
    size_t copies;

    struct instruction *array; // the variable in hand
    uint32_t length;
    uint32_t *elements;
};

// A function that is being made around one instruction.
struct outline {
    struct split *split;
    const struct instruction *chain; // whose first index the function switches on
    operand_list call;               // the function, and then its arguments
    uint32_t *parameters;            // for each entry of `call`
};

static bool is_reference(const struct module *module, const struct instruction *value)
{
    if (!value->type || !flow_passes_through(module, value)) {
        return false;
    }
    const struct instruction *type = module_definition(module, value->type);
    return type->op == SpvOpTypePointer || flow_is_handle(module, type);
}

static bool is_global(const struct instruction *value)
{
    return !value->type || value->op == SpvOpFunction ||
           (value->op >= SpvOpConstantTrue && value->op <= SpvOpSpecConstantOp) ||
           (value->op == SpvOpVariable && value->operands[0] != SpvStorageClassFunction);
}

static bool indexes_array(const struct split *split, const struct instruction *instruction)
{
    return instruction_is_access_chain(instruction) && instruction->count > 1 &&
           instruction->operands[0] == split->array->id;
}

// The access chain into the array that an instruction's operands come from, or NULL.
static const struct instruction *find_chain(const struct split *split,
                                            const struct instruction *user)
{
    const struct instruction *chain = indexes_array(split, user) ? user : NULL;
    for (uint32_t i = 0; i < user->count && !chain; i++) {
        const struct instruction *value =
            user->is_id[i] ? module_definition(split->module, user->operands[i]) : NULL;
        chain = value && is_reference(split->module, value) ? find_chain(split, value) : NULL;
    }
    return chain;
}

static uint32_t append(struct split *split, struct instruction *instruction)
{
    module_insert_after(split->module, split->last, instruction);
    split->last = instruction;
    return instruction->id;
}

static struct instruction *make_label(struct module *module)
{
    struct instruction *label = module_make(module, SpvOpLabel, 0, NULL, 0);
    if (!label->id) {
        label->id = (uint32_t)module->ids.count;
        arena_push(module->arena, &module->ids)->definition = label;
    }
    return label;
}

static size_t find_argument(const struct outline *outline, uint32_t id)
{
    size_t i = 1;
    while (i < outline->call.count && outline->call.items[i].word != id) {
        i++;
    }
    return i;
}

// References are made again inside the function, since few may be passed to one.
static void gather_arguments(struct outline *outline, const struct instruction *user)
{
    struct module *module = outline->split->module;
    for (uint32_t i = 0; i < user->count; i++) {
        if (!user->is_id[i]) {
            continue;
        }
        const struct instruction *value = module_definition(module, user->operands[i]);
        if (is_reference(module, value)) {
            gather_arguments(outline, value);
        } else if (!is_global(value) && find_argument(outline, value->id) == outline->call.count) {
            *arena_push(module->arena, &outline->call) = ID(value->id);
        }
    }
}

static uint32_t inner_value(const struct outline *outline, uint32_t id)
{
    size_t argument = find_argument(outline, id);
    return argument < outline->call.count ? outline->parameters[argument] : id;
}

// Appends a copy of `original`, after copies of the references that it uses, for one element.
static uint32_t append_copy(const struct outline *outline, const struct instruction *original,
                            uint32_t element)
{
    struct module *module = outline->split->module;
    struct operand *operands = arena_allocate(module->arena, original->count, sizeof *operands);
    for (uint32_t i = 0; i < original->count; i++) {
        uint32_t word = original->operands[i];
        if (!original->is_id[i]) {
            operands[i] = LITERAL(word);
        } else if (original == outline->chain && i == 1) {
            operands[i] = ID(module_constant(module, module_type_of(module, word)->id, element));
        } else if (is_reference(module, module_definition(module, word))) {
            operands[i] = ID(append_copy(outline, module_definition(module, word), element));
        } else {
            operands[i] = ID(inner_value(outline, word));
        }
    }
    outline->split->copies++;
    return append(outline->split,
                  module_make(module, original->op, original->type, operands, original->count));
}

static void append_header(struct outline *outline, uint32_t result_type)
{
    struct split *split = outline->split;
    struct module *module = split->module;
    size_t count = outline->call.count;
    struct operand *types = arena_allocate(module->arena, count, sizeof *types);
    types[0] = ID(result_type);
    for (size_t i = 1; i < count; i++) {
        types[i] = ID(module_type_of(module, outline->call.items[i].word)->id);
    }
    uint32_t signature = module_type(module, SpvOpTypeFunction, types, count);
    outline->call.items[0] = ID(append(split, module_make(module, SpvOpFunction, result_type,
                                                          OPERANDS(LITERAL(0), ID(signature)))));
    outline->parameters = arena_allocate(module->arena, count, sizeof *outline->parameters);
    for (size_t i = 1; i < count; i++) {
        outline->parameters[i] =
            append(split, module_make(module, SpvOpFunctionParameter, types[i].word, NULL, 0));
    }
    append(split, make_label(module));
}

// `value` is 0 for none.
static void append_return(struct split *split, uint32_t value)
{
    append(split, module_make(split->module, value ? SpvOpReturnValue : SpvOpReturn, 0, &ID(value),
                              value != 0));
}

static void append_switch(const struct outline *outline, const struct instruction *user,
                          bool has_value)
{
    struct split *split = outline->split;
    struct module *module = split->module;
    uint32_t index = outline->chain->operands[1];
    struct instruction *merge = make_label(module);
    operand_list cases = {0};
    *arena_push(module->arena, &cases) = ID(inner_value(outline, index));
    *arena_push(module->arena, &cases) = ID(merge->id);
    append(split, module_make(module, SpvOpSelectionMerge, 0, OPERANDS(ID(merge->id), LITERAL(0))));
    struct instruction *branch = module_make(module, SpvOpSwitch, 0, NULL, 0);
    append(split, branch);
    for (uint32_t element = 0; element < split->length; element++) {
        *arena_push(module->arena, &cases) = LITERAL(element);
        if (module_type_of(module, index)->operands[0] == 64) {
            *arena_push(module->arena, &cases) = LITERAL(0);
        }
        uint32_t label = append(split, make_label(module));
        *arena_push(module->arena, &cases) = ID(label);
        uint32_t value = append_copy(outline, user, element);
        append_return(split, has_value ? value : 0);
    }
    module_rewrite(module, branch, SpvOpSwitch, cases.items, cases.count);
    append(split, merge);
    append_return(split, has_value ? module_null(module, user->type) : 0);
}

static void move_into_switch(struct split *split, struct instruction *user,
                             const struct instruction *chain)
{
    struct module *module = split->module;
    uint32_t nothing = module_type(module, SpvOpTypeVoid, NULL, 0);
    struct outline outline = {split, chain};
    *arena_push(module->arena, &outline.call) = ID(0);
    gather_arguments(&outline, user);
    append_header(&outline, user->type ? user->type : nothing);
    append_switch(&outline, user, user->type && user->type != nothing);
    append(split, module_make(module, SpvOpFunctionEnd, 0, NULL, 0));
    if (user->type) {
        module_rewrite(module, user, SpvOpFunctionCall, outline.call.items, outline.call.count);
    } else {
        module_emit(module, user, SpvOpFunctionCall, nothing, outline.call.items,
                    outline.call.count);
        module_remove(user);
    }
}

static void remove_with_annotations(struct module *module, struct instruction *instruction)
{
    for (struct instruction *annotation = module->ids.items[instruction->id].annotations;
         annotation; annotation = annotation->next_annotation) {
        module_remove(annotation);
    }
    module_remove(instruction);
}

static bool is_bare_chain(const struct instruction *instruction)
{
    return instruction_is_access_chain(instruction) && instruction->count == 1;
}

// Has a chain with a constant index start at that element. Its users skip one that goes no further.
static void shorten_chains(const struct split *split, struct instruction *user)
{
    uint64_t index;
    if (indexes_array(split, user) &&
        module_constant_bits(split->module, user->operands[1], 0, &index) &&
        index < split->length) {
        user->operands++;
        user->is_id++;
        user->count--;
        user->operands[0] = split->elements[index];
    }
    for (uint32_t i = 0; i < user->count; i++) {
        if (user->is_id[i] && is_bare_chain(module_definition(split->module, user->operands[i]))) {
            user->operands[i] = module_definition(split->module, user->operands[i])->operands[0];
        }
    }
}

static void redirect_uses(struct split *split, struct instruction *code)
{
    struct module *module = split->module;
    ARRAY(struct instruction *) dead = {0};
    for (struct instruction *item = code; item && split->copies < MOST_COPIES; item = item->next) {
        shorten_chains(split, item);
        const struct instruction *chain = find_chain(split, item);
        if (is_bare_chain(item) || (chain && is_reference(module, item))) {
            *arena_push(module->arena, &dead) = item;
        } else if (chain) {
            move_into_switch(split, item, chain);
        }
    }
    for (size_t i = 0; i < dead.count; i++) {
        remove_with_annotations(module, dead.items[i]);
    }
}

static struct operand *operands_of(struct module *module, const struct instruction *instruction,
                                   size_t spare)
{
    struct operand *operands =
        arena_allocate(module->arena, instruction->count + spare, sizeof *operands);
    for (uint32_t i = 0; i < instruction->count; i++) {
        operands[i] = (struct operand){instruction->operands[i], instruction->is_id[i]};
    }
    return operands;
}

static void declare_elements(struct split *split, struct instruction *code)
{
    struct module *module = split->module;
    struct instruction *array = split->array;
    struct operand storage = LITERAL(array->operands[0]);
    uint32_t pointer =
        module_type(module, SpvOpTypePointer,
                    OPERANDS(storage, ID(module_pointee(module, array)->operands[0])));
    const struct id_record record = module->ids.items[array->id];
    split->elements = arena_allocate(module->arena, split->length, sizeof *split->elements);
    for (uint32_t i = 0; i < split->length; i++) {
        uint32_t id = split->elements[i] =
            module_emit(module, code, SpvOpVariable, pointer, &storage, 1);
        module->ids.items[id].hints = record.hints;
        module->ids.items[id].hints.subscripts = arena_print(module->arena, "[%u]", i);
        for (struct instruction *old = record.annotations; old; old = old->next_annotation) {
            if (instruction_is_annotation(old)) {
                struct operand *operands = operands_of(module, old, 0);
                operands[0] = ID(id);
                module_emit(module, old, old->op, 0, operands, old->count);
            }
        }
    }
}

static void replace_in_interface(const struct split *split, struct instruction *entry)
{
    for (uint32_t i = 0; i < entry->count; i++) {
        if (entry->is_id[i] && entry->operands[i] == split->array->id) {
            struct operand *operands = operands_of(split->module, entry, split->length);
            operands[i] = ID(split->elements[0]);
            for (uint32_t element = 1; element < split->length; element++) {
                operands[entry->count + element - 1] = ID(split->elements[element]);
            }
            module_rewrite(split->module, entry, entry->op, operands,
                           entry->count + split->length - 1);
        }
    }
}

// An array that cannot be split stays, and reflection refuses it if the kernel uses it.
static bool take_array(struct split *split, struct instruction *variable,
                       const struct instruction *code)
{
    SpvStorageClass storage =
        variable->op == SpvOpVariable ? variable->operands[0] : SpvStorageClassMax;
    if (storage != SpvStorageClassUniformConstant && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassStorageBuffer) {
        return false;
    }
    const struct instruction *type = module_pointee(split->module, variable);
    uint64_t length = type->op == SpvOpTypeArray ? module_length(split->module, type) : 0;
    if (length == 0 || length > split->elements_left) {
        return false;
    }
    split->array = variable;
    split->length = (uint32_t)length;
    split->elements_left -= length;
    for (const struct instruction *item = code; item; item = item->next) {
        for (uint32_t i = indexes_array(split, item); i < item->count; i++) {
            if (item->is_id[i] && item->operands[i] == variable->id) {
                return false;
            }
        }
    }
    return true;
}

static bool is_about_indexing(const struct instruction *instruction)
{
    uint32_t word = instruction->count ? instruction->operands[0] : 0;
    switch (instruction->op) {
    case SpvOpCapability:
        return (word >= SpvCapabilityUniformBufferArrayDynamicIndexing &&
                word <= SpvCapabilityStorageImageArrayDynamicIndexing) ||
               (word >= SpvCapabilityShaderNonUniform &&
                word <= SpvCapabilityStorageTexelBufferArrayNonUniformIndexing);
    case SpvOpExtension:
        return strcmp(instruction_string(instruction, 0), "SPV_EXT_descriptor_indexing") == 0;
    case SpvOpDecorate:
        return instruction->operands[1] == SpvDecorationNonUniform;
    default:
        return false;
    }
}

enum status pass_split_resource_arrays(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    struct split split = {module, module->first, MOST_ELEMENTS};
    struct instruction *code = NULL;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (is_about_indexing(item)) {
            module_remove(item);
        }
        code = !code && item->op == SpvOpFunction ? item : code;
        split.last = item;
    }
    for (struct instruction *item = module->first; item && item != code; item = item->next) {
        if (!take_array(&split, item, code)) {
            continue;
        }
        declare_elements(&split, code);
        replace_in_interface(&split, compilation->entry);
        redirect_uses(&split, code);
        remove_with_annotations(module, item);
        if (split.copies >= MOST_COPIES) {
            return error_set(error, STATUS_OVER_LIMIT,
                             "it chooses among too many resources as it runs: make its arrays of "
                             "them shorter, or use a 2D array texture");
        }
    }
    return STATUS_OK;
}
