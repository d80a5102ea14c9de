// Reads and writes of memory, in one form for pointers and for texels.
#include "server/compile/sanitize/access.h"

#include "server/spirv/flow.h"

enum {
    IMAGE_DIMENSION = 1,
    IMAGE_ARRAYED = 3,
    IMAGE_SAMPLED = 5,
};

static const struct instruction *image_type(const struct state *state,
                                            const struct memory_access *access)
{
    const struct instruction *type = module_pointee(state->module, access->place.variable);
    return type->op == SpvOpTypeSampledImage ? type_part(state->module, type, 0) : type;
}

static uint32_t count_axes(const struct instruction *type)
{
    SpvDim dimension = type->operands[IMAGE_DIMENSION];
    if (dimension == SpvDim3D || dimension == SpvDimCube) {
        return 3;
    }
    return (dimension == SpvDim1D || dimension == SpvDimBuffer ? 1 : 2) +
           type->operands[IMAGE_ARRAYED];
}

static const struct instruction *find_texel_pointer(const struct module *module, uint32_t pointer)
{
    const struct instruction *maker = module_definition(module, pointer);
    while (maker->op == SpvOpCopyObject) {
        maker = module_definition(module, maker->operands[0]);
    }
    return maker->op == SpvOpImageTexelPointer ? maker : NULL;
}

bool access_read(const struct state *state, struct instruction *instruction,
                 struct memory_access *access)
{
    const struct module *module = state->module;
    SpvOp op = instruction->op;
    *access = (struct memory_access){instruction, .matters = ALWAYS, .in_range = ALWAYS};
    if (op == SpvOpStore || op == SpvOpImageWrite) {
        access->kind = SIGNATURE_WRITE;
        access->value = instruction->operands[op == SpvOpStore ? 1 : 2];
    } else if (instruction_is_atomic(instruction)) {
        access->kind = SIGNATURE_ATOMIC;
        access->image = find_texel_pointer(module, instruction->operands[0]);
    } else if (op != SpvOpImageRead && op != SpvOpImageFetch &&
               (op != SpvOpLoad || flow_passes_through(module, instruction))) {
        return false;
    }
    if (op == SpvOpImageRead || op == SpvOpImageFetch || op == SpvOpImageWrite) {
        access->image = instruction;
    }
    const struct place place = graph_place(&state->graph, instruction->operands[0]);
    access->place = place;
    access->memory = state->facts[place.variable->id].memory;
    access->axes = access->image ? count_axes(image_type(state, access)) : 0;
    return true;
}

// One component of an integer scalar or vector, as a uint32. 0 if it has no such component.
static uint32_t component_of(struct state *state, uint32_t value, uint32_t component)
{
    uint64_t count = module_length(state->module, module_type_of(state->module, value));
    if (component >= (count ? count : 1)) {
        return 0;
    }
    return emit_index(&state->emitter,
                      count ? emit_extract(&state->emitter, value, component) : value);
}

// The operand that follows the image operands' mask for one of its bits, or 0.
static uint32_t image_operand(const struct instruction *user, uint32_t bit)
{
    uint32_t at = user->op == SpvOpImageWrite ? 3 : 2;
    if (user->op == SpvOpImageTexelPointer || at >= user->count || !(user->operands[at] & bit)) {
        return 0;
    }
    return user->operands[at + 1 + (uint32_t)__builtin_popcount(user->operands[at] & (bit - 1))];
}

static void emit_extent(struct state *state, struct memory_access *access)
{
    struct emitter *emitter = &state->emitter;
    const struct instruction *type = image_type(state, access);
    SpvDim dimension = type->operands[IMAGE_DIMENSION];
    uint32_t image = access->image->operands[0];
    if (access->image->op == SpvOpImageTexelPointer) {
        image = emit_load(emitter, image);
    }
    emit_capability(emitter, SpvCapabilityImageQuery);
    uint32_t count = dimension == SpvDimCube ? 2 + type->operands[IMAGE_ARRAYED] : access->axes;
    uint32_t result = count == 1 ? emitter->uint
                                 : module_type(state->module, SpvOpTypeVector,
                                               OPERANDS(ID(emitter->uint), LITERAL(count)));
    uint32_t level = access->level ? access->level : emit_number(emitter, 0);
    uint32_t size = type->operands[IMAGE_SAMPLED] == 1 && dimension != SpvDimBuffer
                        ? emit(emitter, SpvOpImageQuerySizeLod, result, IDS(image, level))
                        : emit(emitter, SpvOpImageQuerySize, result, IDS(image));
    for (uint32_t axis = 0; axis < count; axis++) {
        access->extent[axis] = component_of(state, size, axis);
    }
    if (dimension == SpvDimCube) {
        uint32_t faces = emit_number(emitter, 6);
        access->extent[2] =
            count == 2 ? faces : emit_uint(emitter, SpvOpIMul, access->extent[2], faces);
    }
}

static void begin_texel(struct state *state, struct memory_access *access)
{
    const struct instruction *user = access->image;
    uint32_t level = image_operand(user, SpvImageOperandsLodMask);
    uint32_t offset = image_operand(user, SpvImageOperandsConstOffsetMask);
    offset = offset ? offset : image_operand(user, SpvImageOperandsOffsetMask);
    uint64_t bits = 0;
    if (level && (!module_constant_bits(state->module, level, 0, &bits) || bits)) {
        access->level = emit_index(&state->emitter, level);
    }
    for (uint32_t axis = 0; axis < access->axes; axis++) {
        uint32_t index = component_of(state, user->operands[1], axis);
        uint32_t shift = offset ? component_of(state, offset, axis) : 0;
        access->indices[axis] = shift ? emit_uint(&state->emitter, SpvOpIAdd, index, shift) : index;
    }
    emit_extent(state, access);
}

void access_begin(struct state *state, struct memory_access *access)
{
    emit_before(&state->emitter, access->instruction);
    if (access->image) {
        begin_texel(state, access);
    }
    for (size_t i = 0; i < access->place.depth; i++) {
        uint64_t index;
        bool is_small = module_constant_bits(state->module, access->place.indices[i], 0, &index) &&
                        index <= INT8_MAX;
        access->indices[i] = is_small ? emit_number(&state->emitter, (uint32_t)index)
                                      : emit_index(&state->emitter, access->place.indices[i]);
    }
    if (access->kind == SIGNATURE_READ) {
        access->matters = demand_condition(&state->graph, &state->emitter, access->instruction->id);
    }
}

bool access_is_element_array(const struct module *module, const struct instruction *block,
                             uint64_t member)
{
    SpvOp op = type_part(module, block, member)->op;
    return op == SpvOpTypeRuntimeArray || (op == SpvOpTypeArray && block->count == 1);
}

uint32_t access_member(const struct module *module, const struct place *place, size_t depth,
                       const struct instruction *type)
{
    uint64_t member = 0;
    if (type->op == SpvOpTypeStruct) {
        module_constant_bits(module, place->indices[depth], 0, &member);
    }
    return (uint32_t)member;
}

static const char *variable_name(const struct state *state, const struct memory_access *access)
{
    const char *name = access->memory ? access->memory->name
                                      : graph_name(&state->graph, access->place.variable->id);
    return name ? name : "an array";
}

static const char *describe_texel(struct state *state, const struct memory_access *access,
                                  struct site *site)
{
    static const char *const coordinates[] = {
        DETAIL_MARK "i0",
        DETAIL_MARK "i0, " DETAIL_MARK "i1",
        DETAIL_MARK "i0, " DETAIL_MARK "i1, " DETAIL_MARK "i2",
    };
    memcpy(site->details, access->indices, access->axes * sizeof *site->details);
    return arena_print(state->arena, "%s[%s]", site->subject, coordinates[access->axes - 1]);
}

// The only member of a block goes by the block's name. A uniform block's members need no prefix.
static const char *describe_member(struct state *state, const struct memory_access *access,
                                   const char *outer, const struct instruction *type, size_t depth)
{
    const struct resource *resource = access->memory ? access->memory->resource : NULL;
    const char *name = module_name(state->module, type->id,
                                   access_member(state->module, &access->place, depth, type));
    bool is_buffer = resource && resource->kind == RESOURCE_BUFFER;
    if (!name || state->module->ids.items[type->id].hints.is_wrapper ||
        (depth == 0 && is_buffer && type->count == 1)) {
        return outer;
    }
    if (depth == 0 && !is_buffer &&
        (resource || access->place.storage == SpvStorageClassPushConstant)) {
        return name;
    }
    return arena_print(state->arena, "%s.%s", outer, name);
}

const char *access_describe(struct state *state, const struct memory_access *access, size_t depth,
                            struct site *site)
{
    if (access->image) {
        return describe_texel(state, access, site);
    }
    const char *text = site->subject;
    const struct instruction *type = module_pointee(state->module, access->place.variable);
    bool is_raw = access->memory && access->memory->resource && access->memory->resource->is_raw;
    uint32_t shown = 0;
    for (size_t i = 0; i < depth; i++) {
        uint64_t component;
        if (type->op == SpvOpTypeStruct) {
            text = describe_member(state, access, text, type, i);
        } else if (type->op == SpvOpTypeVector &&
                   module_constant_bits(state->module, access->place.indices[i], 0, &component) &&
                   component < 4) {
            text = arena_print(state->arena, "%s.%c", text, "xyzw"[component]);
        } else if (is_raw && shown == 0) {
            site->details[shown++] = emit_uint(&state->emitter, SpvOpIMul, access->indices[i],
                                               emit_number(&state->emitter, sizeof(uint32_t)));
            text = arena_print(state->arena, "%s at byte " DETAIL_MARK "i0", text);
        } else if (shown < SHOWN_INDICES) {
            site->details[shown] = access->indices[i];
            text = arena_print(state->arena, "%s[" DETAIL_MARK "i%u]", text, shown++);
        } else {
            text = arena_print(state->arena, "%s[...]", text);
        }
        type =
            type_part(state->module, type, access_member(state->module, &access->place, i, type));
    }
    return text;
}

struct site access_site(const struct state *state, const struct memory_access *access,
                        enum check check)
{
    return (struct site){check, state_locate(state, access->instruction),
                         variable_name(state, access)};
}

const char *access_verb(uint32_t kind)
{
    return kind == SIGNATURE_READ    ? "reads"
           : kind == SIGNATURE_WRITE ? "writes"
                                     : "atomically uses";
}

leaf_list access_leaves(struct state *state, const struct memory_access *access, uint32_t value)
{
    leaf_list leaves = state_leaves(state, access->instruction, value);
    const field_list *fields = access->image ? &access->memory->resource->fields : NULL;
    if (fields && fields->count && fields->items[0].columns < leaves.count) {
        leaves.count = fields->items[0].columns;
    }
    return leaves;
}
