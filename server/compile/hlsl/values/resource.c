// Declares the variables of textures, buffers and samplers, and chooses among them at each use.
#include "server/compile/hlsl/values/resource.h"

#include "server/compile/hlsl/emit/code.h"
#include "server/compile/hlsl/values/layout.h"

struct choice choice_of(struct builder *ir, struct binding *binding)
{
    struct binding **bindings = arena_allocate(ir->arena, 1, sizeof *bindings);
    *bindings = binding;
    return (struct choice){bindings, 1};
}

bool choice_equal(struct choice a, struct choice b)
{
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.bindings, b.bindings, a.count * sizeof *a.bindings) == 0);
}

struct choice choice_union(struct builder *ir, struct choice a, struct choice b)
{
    builder_spend(ir, (size_t)(a.count + 1) * (b.count + 1));
    struct binding **bindings = arena_allocate(ir->arena, a.count + b.count + 1, sizeof *bindings);
    uint32_t count = 0;
    for (; count < a.count; count++) {
        bindings[count] = a.bindings[count];
    }
    for (uint32_t i = 0; i < b.count; i++) {
        bool is_new = true;
        for (uint32_t j = 0; j < a.count; j++) {
            is_new &= a.bindings[j] != b.bindings[i];
        }
        if (is_new) {
            bindings[count++] = b.bindings[i];
        }
    }
    return (struct choice){bindings, count};
}

enum base texel_base(struct type element)
{
    while (!type_is_numeric(element)) {
        element = type_of_part(element, 0);
    }
    if (base_is_float(element.base)) {
        return BASE_FLOAT;
    }
    return base_is_signed(element.base) ? BASE_INT : BASE_UINT;
}

static uint32_t declare(struct builder *ir, const struct binding *binding, SpvStorageClass storage,
                        uint32_t type, const char *user_type)
{
    uint32_t variable = builder_variable(ir, storage, type, 0, binding->name);
    ir->module->ids.items[variable].hints.user_type = user_type;
    if (binding->is_coherent && binding->type.resource->is_writable) {
        DECORATE(ir, variable, LITERAL(SpvDecorationCoherent));
    }
    return variable;
}

static uint32_t block_of(struct builder *ir, uint32_t member)
{
    uint32_t block = builder_global(ir, SpvOpTypeStruct, 0, OPERANDS(ID(member)));
    DECORATE(ir, block, LITERAL(SpvDecorationBlock));
    builder_annotate(ir, SpvOpMemberDecorate,
                     OPERANDS(ID(block), LITERAL(0), LITERAL(SpvDecorationOffset), LITERAL(0)));
    ir->module->ids.items[block].hints.is_wrapper = true;
    return block;
}

static uint32_t declare_buffer(struct builder *ir, const struct binding *binding,
                               struct type element, const char *user_type)
{
    uint32_t array = builder_global(ir, SpvOpTypeRuntimeArray, 0,
                                    OPERANDS(ID(layout_type(ir, element, PACKING_TIGHT))));
    DECORATE(ir, array, LITERAL(SpvDecorationArrayStride),
             LITERAL(layout_stride(ir, element, PACKING_TIGHT)));
    return declare(ir, binding, SpvStorageClassStorageBuffer, block_of(ir, array), user_type);
}

static uint32_t declare_image(struct builder *ir, const struct binding *binding)
{
    const struct resource_type *kind = binding->type.resource;
    enum base base = texel_base(*binding->type.element);
    uint32_t components = type_component_count(*binding->type.element);

    // Atomics need a format. pass_resolve_formats removes it from images that have none.
    SpvImageFormat format = SpvImageFormatUnknown;
    if (kind->is_writable && components == 1) {
        format = base == BASE_FLOAT ? SpvImageFormatR32f
                 : base == BASE_INT ? SpvImageFormatR32i
                                    : SpvImageFormatR32ui;
    }
    uint32_t type = builder_intern(ir, SpvOpTypeImage, 0,
                                   OPERANDS(ID(layout_value_type(ir, type_scalar(base))),
                                            LITERAL(kind->dimension), LITERAL(0),
                                            LITERAL(kind->is_array), LITERAL(kind->is_multisampled),
                                            LITERAL(kind->is_writable ? 2 : 1), LITERAL(format)));
    if (kind->has_sampler) {
        type = builder_intern(ir, SpvOpTypeSampledImage, 0, OPERANDS(ID(type)));
    }
    const char *texel = type_name(ir, type_components(base, components));
    uint32_t variable = declare(ir, binding, SpvStorageClassUniformConstant, type,
                                arena_print(ir->arena, "image:<%s>", texel));
    if (type_is_numeric(*binding->type.element) && base_width(binding->type.element->base) == 64) {
        builder_node(ir, variable)->refusal =
            "no format has texels of 64-bit numbers: use a structured buffer";
    }
    return variable;
}

uint32_t binding_words(struct builder *ir, struct binding *binding, enum base word)
{
    int index = base_is_float(word) ? 4 : __builtin_ctz(base_width(word) / 8);
    uint32_t *variable = &binding->variables[index];
    if (!*variable) {
        *variable = declare_buffer(ir, binding, type_scalar(word), "byteaddressbuffer");
    }
    return *variable;
}

static uint32_t declare_binding(struct builder *ir, const struct binding *binding)
{
    const struct type *element = binding->type.element;
    switch (binding->type.resource->class) {
    case CLASS_TEXTURE:
        return declare_image(ir, binding);
    case CLASS_APPEND:
        return declare_buffer(ir, binding, *element, "appendstructuredbuffer");
    case CLASS_CONSUME:
        return declare_buffer(ir, binding, *element, "consumestructuredbuffer");
    case CLASS_STRUCTURED:
        return declare_buffer(ir, binding, *element, "structuredbuffer");
    case CLASS_CONSTANTS:
        return declare(ir, binding, SpvStorageClassUniform,
                       block_of(ir, layout_type(ir, *element, PACKING_REGISTERS)), NULL);
    default:
        return declare(ir, binding, SpvStorageClassUniformConstant,
                       builder_intern(ir, SpvOpTypeSampler, 0, NULL, 0), NULL);
    }
}

uint32_t binding_variable(struct builder *ir, struct binding *binding)
{
    if (binding->type.resource->class == CLASS_BYTES) {
        return binding_words(ir, binding, BASE_UINT);
    }
    if (!binding->variables[0]) {
        binding->variables[0] = declare_binding(ir, binding);
    }
    return binding->variables[0];
}

uint32_t binding_counter(struct builder *ir, struct binding *binding)
{
    if (!binding->counter) {
        struct instruction *buffer = module_definition(ir->module, binding_variable(ir, binding));
        binding->counter =
            builder_variable(ir, SpvStorageClassStorageBuffer, block_of(ir, builder_uint_type(ir)),
                             0, arena_print(ir->arena, "%s@count", binding->name));
        ir->module->ids.items[binding->counter].hints.counted = buffer;
    }
    return binding->counter;
}

struct use use_begin(struct builder *ir, uint32_t id, struct choice choice, uint32_t type)
{
    struct use use = {.ir = ir, .choice = choice};
    if (choice.count == 0) {
        use.result = builder_refuse(ir, type, "this resource is used before it is assigned");
    }
    if (choice.count <= 1) {
        return use;
    }
    use.variable = type ? builder_variable(ir, SpvStorageClassFunction, type, 0, NULL) : 0;
    use.end = builder_label(ir);
    use.labels = arena_allocate(ir->arena, choice.count, sizeof *use.labels);
    struct operand *operands = arena_allocate(ir->arena, choice.count, 2 * sizeof *operands);
    for (size_t i = 0; i < choice.count; i++) {
        use.labels[i] = builder_label(ir);
        operands[2 * i] = i ? LITERAL(choice.bindings[i]->number) : ID(id); // the first is default
        operands[2 * i + 1] = ID(use.labels[i]);
    }
    code_add(ir, SpvOpSelectionMerge, 0,
             OPERANDS(ID(use.end), LITERAL(SpvSelectionControlMaskNone)));
    code_add(ir, SpvOpSwitch, 0, operands, 2 * (size_t)choice.count);
    return use;
}

bool use_next(struct use *use)
{
    struct builder *ir = use->ir;
    bool has_more = use->next < use->choice.count;
    if (use->labels && use->next) {
        if (use->variable) {
            EMIT(ir, SpvOpStore, 0, use->variable, use->result);
        }
        EMIT(ir, SpvOpBranch, 0, use->end);
    }
    if (use->labels) {
        builder_begin_block(ir, has_more ? use->labels[use->next] : use->end);
    }
    if (has_more) {
        use->binding = use->choice.bindings[use->next++];
    } else if (use->variable) {
        use->result = code_load(ir, use->variable);
    }
    return has_more;
}
