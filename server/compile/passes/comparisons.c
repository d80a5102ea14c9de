// Replaces depth-compare sampling with plain sampling and arithmetic.
//
// Vulkan promises comparisons only on depth formats, which a compute queue can neither upload nor
// write. So the kernel samples the four nearest texels through a point sampler, compares each, and
// blends the results. The function and the filter are chosen by each step, and reach the kernel in
// a uniform block that this pass adds: see server/spirv/comparison.h.
#include <spirv/unified1/GLSL.std.450.h>

#include "proto/protocol.h"
#include "server/compile/passes/passes.h"
#include "server/compile/reflect/declaration.h"
#include "server/spirv/comparison.h"

// The operands of OpSampledImage.
enum role {
    ROLE_IMAGE,
    ROLE_SAMPLER
};

struct emitter {
    struct compilation *compilation;
    struct module *module;
    struct instruction *place; // new code goes before it
    uint32_t real, whole, truth;
    uint32_t block;       // the uniform variable
    uint32_t *parameters; // by id: the variable in which callers name a parameter's resource
};

// One comparison, with what was loaded for it.
struct comparison {
    const struct instruction *original;
    const struct instruction *image_type;
    uint32_t image;
    uint32_t reference;
    uint32_t results, options; // the sampler's two vectors
};

#define EMIT(op, type, ...)                                                                        \
    module_emit(emitter->module, emitter->place, SpvOp##op, type, OPERANDS(__VA_ARGS__))
#define CALL(name, type, ...)                                                                      \
    EMIT(ExtInst, type, ID(module_glsl_import(emitter->module)), LITERAL(GLSLstd450##name),        \
         __VA_ARGS__)
#define REAL(op, a, b) EMIT(op, emitter->real, ID(a), ID(b))

static uint32_t number(const struct emitter *emitter, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return module_constant(emitter->module, emitter->real, bits);
}

static uint32_t vector_type(const struct emitter *emitter, uint32_t scalar, uint32_t length)
{
    return length == 1 ? scalar
                       : module_type(emitter->module, SpvOpTypeVector,
                                     OPERANDS(ID(scalar), LITERAL(length)));
}

static uint32_t component(const struct emitter *emitter, uint32_t value, uint32_t index)
{
    const struct instruction *type = module_type_of(emitter->module, value);
    return type->op == SpvOpTypeVector
               ? EMIT(CompositeExtract, type->operands[0], ID(value), LITERAL(index))
               : value;
}

static uint32_t mix(const struct emitter *emitter, uint32_t from, uint32_t to, uint32_t share)
{
    return REAL(FAdd, from, REAL(FMul, REAL(FSub, to, from), share));
}

// ---- Finding a resource's state

static struct instruction *first_function(const struct module *module)
{
    struct instruction *item = module->first;
    while (item->op != SpvOpFunction) {
        item = item->next;
    }
    return item;
}

static uint32_t add_variable(const struct emitter *emitter, SpvStorageClass storage, uint32_t type)
{
    struct module *module = emitter->module;
    uint32_t pointer = module_type(module, SpvOpTypePointer, OPERANDS(LITERAL(storage), ID(type)));
    uint32_t variable = module_emit(module, first_function(module), SpvOpVariable, pointer,
                                    OPERANDS(LITERAL(storage)));
    struct instruction *entry = emitter->compilation->entry;
    if (module->version >= 0x10400) { // from which an entry point lists all its variables
        struct operand *operands =
            arena_allocate(module->arena, entry->count + 1, sizeof *operands);
        for (uint32_t i = 0; i < entry->count; i++) {
            operands[i] = (struct operand){entry->operands[i], entry->is_id[i]};
        }
        operands[entry->count] = ID(variable);
        module_rewrite(module, entry, entry->op, operands, entry->count + 1);
    }
    return variable;
}

static void add_block(struct emitter *emitter)
{
    struct module *module = emitter->module;
    struct interface *interface = &emitter->compilation->interface;
    uint32_t vectors = 2 * (uint32_t)interface->resources.count;
    uint32_t vector = vector_type(emitter, emitter->real, 4);
    uint32_t length = module_constant(module, emitter->whole, vectors);
    struct instruction *place = first_function(module);
    uint32_t array =
        module_emit(module, place, SpvOpTypeArray, 0, OPERANDS(ID(vector), ID(length)));
    uint32_t block = module_emit(module, place, SpvOpTypeStruct, 0, OPERANDS(ID(array)));
    module_decorate_number(module, array, SpvDecorationArrayStride, 16);
    module_decorate(module, block, WHOLE, SpvDecorationBlock);
    module_emit(module, module->ids.items[block].annotations, SpvOpMemberDecorate, 0,
                OPERANDS(ID(block), LITERAL(0), LITERAL(SpvDecorationOffset), LITERAL(0)));
    emitter->block = add_variable(emitter, SpvStorageClassUniform, block);

    struct resource resource = {
        .kind = RESOURCE_UNIFORMS, .access = ACCESS_READ, .stride = 16 * vectors};
    *arena_push(module->arena, &resource.names) = COMPARISON_BLOCK;
    *arena_push(module->arena, &resource.variables) = module_definition(module, emitter->block);
    *arena_push(module->arena, &interface->resources) = resource;
}

static uint32_t resource_index(struct emitter *emitter, uint32_t handle, enum role role);

// SPIR-V has no recursion, so each parameter can have a global variable, which callers set.
static uint32_t parameter_variable(struct emitter *emitter, const struct instruction *parameter,
                                   enum role role)
{
    if (emitter->parameters[parameter->id]) {
        return emitter->parameters[parameter->id];
    }
    uint32_t variable = add_variable(emitter, SpvStorageClassPrivate, emitter->whole);
    emitter->parameters[parameter->id] = variable;
    uint32_t position = 0;
    const struct instruction *function = parameter;
    for (; function->op != SpvOpFunction; function = function->previous) {
        position += function->op == SpvOpFunctionParameter;
    }
    struct instruction *resumed = emitter->place;
    for (struct instruction *call = emitter->module->first; call; call = call->next) {
        if (call->op == SpvOpFunctionCall && call->operands[0] == function->id) {
            emitter->place = call;
            EMIT(Store, 0, ID(variable),
                 ID(resource_index(emitter, call->operands[position], role)));
        }
    }
    emitter->place = resumed;
    return variable;
}

// Gives a value that holds the index of the resource which the handle comes from.
static uint32_t resource_index(struct emitter *emitter, uint32_t handle, enum role role)
{
    const struct instruction *source = module_definition(emitter->module, handle);
    while (source->op != SpvOpVariable && source->op != SpvOpFunctionParameter) {
        role = source->op == SpvOpImage ? ROLE_IMAGE : role;
        source = module_definition(emitter->module,
                                   source->operands[source->op == SpvOpSampledImage ? role : 0]);
    }
    if (source->op == SpvOpFunctionParameter) {
        return EMIT(Load, emitter->whole, ID(parameter_variable(emitter, source, role)));
    }
    struct interface *interface = &emitter->compilation->interface;
    size_t index = interface_find_variable(interface, source);
    interface->resources.items[index].compares |= role == ROLE_SAMPLER;
    return module_constant(emitter->module, emitter->whole, index);
}

static uint32_t load_state(const struct emitter *emitter, uint32_t resource, uint32_t half)
{
    struct module *module = emitter->module;
    uint32_t vector = vector_type(emitter, emitter->real, 4);
    uint32_t pointer = module_type(module, SpvOpTypePointer,
                                   OPERANDS(LITERAL(SpvStorageClassUniform), ID(vector)));
    uint32_t first = EMIT(IAdd, emitter->whole, ID(resource), ID(resource));
    uint32_t index =
        EMIT(IAdd, emitter->whole, ID(first), ID(module_constant(module, emitter->whole, half)));
    return EMIT(Load, vector,
                ID(EMIT(AccessChain, pointer, ID(emitter->block),
                        ID(module_constant(module, emitter->whole, 0)), ID(index))));
}

// ---- Comparing

static uint32_t compare(const struct emitter *emitter, const struct comparison *comparison,
                        uint32_t texel)
{
    static const SpvOp relations[] = {SpvOpFOrdLessThan, SpvOpFOrdEqual, SpvOpFOrdGreaterThan};
    uint32_t result = component(emitter, comparison->results, COUNT_OF(relations));
    for (uint32_t i = 0; i < COUNT_OF(relations); i++) {
        uint32_t holds = module_emit(emitter->module, emitter->place, relations[i], emitter->truth,
                                     OPERANDS(ID(comparison->reference), ID(texel)));
        result = EMIT(Select, emitter->real, ID(holds),
                      ID(component(emitter, comparison->results, i)), ID(result));
    }
    return result;
}

// Repeats the original instruction as `op`, with `third` in place of its reference unless that is
// 0.
static uint32_t repeat_as(const struct emitter *emitter, const struct instruction *original,
                          SpvOp op, uint32_t coordinate, uint32_t third, uint32_t level)
{
    struct operand *operands =
        arena_allocate(emitter->module->arena, original->count, sizeof *operands);
    size_t count = 0;
    operands[count++] = ID(original->operands[0]);
    operands[count++] = ID(coordinate);
    if (third) {
        operands[count++] = ID(third);
    }
    for (uint32_t i = 3; i < original->count; i++) {
        operands[count++] = i == 4 && level
                                ? ID(level)
                                : (struct operand){original->operands[i], original->is_id[i]};
    }
    return module_emit(emitter->module, emitter->place, op, vector_type(emitter, emitter->real, 4),
                       operands, count);
}

static uint32_t compare_gathered(const struct emitter *emitter, const struct comparison *comparison)
{
    const struct instruction *original = comparison->original;
    uint32_t red = module_constant(emitter->module, emitter->whole, 0);
    uint32_t texels = repeat_as(emitter, original, SpvOpImageGather, original->operands[1], red, 0);
    struct operand results[4];
    for (uint32_t i = 0; i < COUNT_OF(results); i++) {
        results[i] = ID(compare(emitter, comparison, component(emitter, texels, i)));
    }
    return module_emit(emitter->module, emitter->place, SpvOpCompositeConstruct, original->type,
                       results, COUNT_OF(results));
}

// The four texels around a coordinate. Each spatial axis has the centre of the texel at or before
// the coordinate, the centre of the next, and the next one's weight.
struct footprint {
    uint32_t axes;
    uint32_t centres[3][2];
    uint32_t weights[3];
    uint32_t y_is_first; // of a cube: whether y is the first axis of the face
};

// A texture spans 0 to 1 along the axis, and a cube's face -1 to 1.
static void find_centres(const struct emitter *emitter, const struct comparison *comparison,
                         struct footprint *footprint, uint32_t axis, uint32_t place, uint32_t side)
{
    bool is_cube = comparison->image_type->operands[IMAGE_DIM] == SpvDimCube;
    uint32_t low = number(emitter, is_cube ? -1.0F : 0.0F);
    uint32_t texel = REAL(FDiv, number(emitter, is_cube ? 2.0F : 1.0F), side);
    uint32_t scaled = REAL(FMul, REAL(FSub, place, low),
                           REAL(FMul, side, number(emitter, is_cube ? 0.5F : 1.0F)));
    uint32_t weight = CALL(Fract, emitter->real, ID(REAL(FSub, scaled, number(emitter, 0.5F))));
    // With a point filter all four samples are at the coordinate itself.
    uint32_t step = REAL(FMul, texel, component(emitter, comparison->options, COMPARISON_LINEAR));
    footprint->centres[axis][0] = REAL(FSub, place, REAL(FMul, weight, step));
    footprint->centres[axis][1] = REAL(FAdd, footprint->centres[axis][0], step);
    footprint->weights[axis] = weight;
}

// A direction is scaled onto its face. A centre past the face's edge then falls in the nearest
// texel of the next face, as seamless filtering wants.
static void find_cube_footprint(const struct emitter *emitter, const struct comparison *comparison,
                                uint32_t side, struct footprint *footprint)
{
    uint32_t parts[3];
    uint32_t sizes[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        parts[axis] = component(emitter, comparison->original->operands[1], axis);
        sizes[axis] = CALL(FAbs, emitter->real, ID(parts[axis]));
    }
    uint32_t flat = CALL(FMax, emitter->real, ID(sizes[0]), ID(sizes[1]));
    uint32_t largest = CALL(FMax, emitter->real, ID(flat), ID(sizes[2]));
    uint32_t faces_z = EMIT(FOrdGreaterThanEqual, emitter->truth, ID(sizes[2]), ID(flat));
    uint32_t leans_x = EMIT(FOrdGreaterThan, emitter->truth, ID(sizes[0]), ID(sizes[1]));
    uint32_t not_z = EMIT(LogicalNot, emitter->truth, ID(faces_z));
    uint32_t faces_x = EMIT(LogicalAnd, emitter->truth, ID(not_z), ID(leans_x));
    const uint32_t is_major[] = {
        faces_x, EMIT(LogicalNotEqual, emitter->truth, ID(not_z), ID(faces_x)), faces_z};
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t place = REAL(FDiv, parts[axis], largest);
        find_centres(emitter, comparison, footprint, axis, place, side);
        for (int next = 0; next < 2; next++) {
            uint32_t *centre = &footprint->centres[axis][next];
            *centre = EMIT(Select, emitter->real, ID(is_major[axis]), ID(place), ID(*centre));
        }
    }
    // The face's axes are x and z, with y in place of whichever is the major one.
    footprint->y_is_first = faces_x;
    uint32_t *weights = footprint->weights;
    weights[0] = EMIT(Select, emitter->real, ID(faces_x), ID(weights[1]), ID(weights[0]));
    weights[1] = EMIT(Select, emitter->real, ID(faces_z), ID(weights[1]), ID(weights[2]));
}

static struct footprint find_footprint(const struct emitter *emitter,
                                       const struct comparison *comparison, uint32_t level)
{
    const uint32_t *type = comparison->image_type->operands;
    uint32_t sides = type[IMAGE_DIM] == SpvDim1D ? 1 : 2;
    uint32_t size =
        EMIT(ImageQuerySizeLod, vector_type(emitter, emitter->whole, sides + type[IMAGE_ARRAYED]),
             ID(comparison->image), ID(EMIT(ConvertFToU, emitter->whole, ID(level))));
    uint32_t zero = number(emitter, 0);
    struct footprint footprint = {type[IMAGE_DIM] == SpvDimCube ? 3 : sides,
                                  .weights = {zero, zero}};
    for (uint32_t axis = 0; axis < sides; axis++) {
        uint32_t side = EMIT(ConvertUToF, emitter->real, ID(component(emitter, size, axis)));
        if (type[IMAGE_DIM] == SpvDimCube) {
            find_cube_footprint(emitter, comparison, side, &footprint);
            break;
        }
        find_centres(emitter, comparison, &footprint, axis,
                     component(emitter, comparison->original->operands[1], axis), side);
    }
    return footprint;
}

// The original coordinate, with its spatial axes moved to one corner of the footprint.
static uint32_t corner_of(const struct emitter *emitter, uint32_t coordinate,
                          const struct footprint *footprint, int first, int second)
{
    const struct instruction *type = module_type_of(emitter->module, coordinate);
    uint32_t parts[] = {footprint->centres[0][first], footprint->centres[1][second],
                        footprint->centres[2][second]};
    if (type->op != SpvOpTypeVector) {
        return parts[0];
    }
    if (footprint->y_is_first) {
        parts[1] = EMIT(Select, emitter->real, ID(footprint->y_is_first),
                        ID(footprint->centres[1][first]), ID(parts[1]));
    }
    for (uint32_t axis = 0; axis < footprint->axes; axis++) {
        coordinate =
            EMIT(CompositeInsert, type->id, ID(parts[axis]), ID(coordinate), LITERAL(axis));
    }
    return coordinate;
}

static uint32_t compare_in_level(const struct emitter *emitter, const struct comparison *comparison,
                                 uint32_t level)
{
    const struct instruction *original = comparison->original;
    const struct footprint footprint = find_footprint(emitter, comparison, level);
    uint32_t rows[2];
    for (int second = 0; second < 2; second++) {
        uint32_t results[2];
        for (int first = 0; first < 2; first++) {
            uint32_t corner = corner_of(emitter, original->operands[1], &footprint, first, second);
            uint32_t texel =
                repeat_as(emitter, original, SpvOpImageSampleExplicitLod, corner, 0, level);
            results[first] = compare(emitter, comparison, component(emitter, texel, 0));
        }
        rows[second] = mix(emitter, results[0], results[1], footprint.weights[0]);
    }
    return mix(emitter, rows[0], rows[1], footprint.weights[1]);
}

static uint32_t compare_filtered(const struct emitter *emitter, const struct comparison *comparison)
{
    uint32_t wanted = comparison->original->operands[4];
    uint64_t bits;
    if (module_constant_bits(emitter->module, wanted, 0, &bits) && bits == 0) {
        return compare_in_level(emitter, comparison, wanted);
    }
    uint32_t real = emitter->real;
    uint32_t count = EMIT(ImageQueryLevels, emitter->whole, ID(comparison->image));
    uint32_t last = REAL(FSub, EMIT(ConvertUToF, real, ID(count)), number(emitter, 1));
    uint32_t exact = CALL(NClamp, real, ID(wanted), ID(number(emitter, 0)), ID(last));
    uint32_t nearest = CALL(Floor, real, ID(REAL(FAdd, exact, number(emitter, 0.5F))));
    uint32_t level =
        mix(emitter, nearest, exact, component(emitter, comparison->options, COMPARISON_TRILINEAR));
    uint32_t finer = compare_in_level(emitter, comparison, CALL(Floor, real, ID(level)));
    uint32_t coarser = compare_in_level(emitter, comparison, CALL(Ceil, real, ID(level)));
    return mix(emitter, finer, coarser, CALL(Fract, real, ID(level)));
}

static void replace(struct emitter *emitter, struct instruction *original)
{
    struct module *module = emitter->module;
    uint32_t handle = original->operands[0];
    uint32_t image_type = module_type_of(module, handle)->operands[0];
    emitter->place = original;
    uint32_t sampler = resource_index(emitter, handle, ROLE_SAMPLER);
    uint32_t limits = load_state(emitter, resource_index(emitter, handle, ROLE_IMAGE), 1);
    uint32_t reference = original->operands[2];
    uint32_t clamped =
        CALL(FClamp, emitter->real, ID(reference), ID(number(emitter, 0)), ID(number(emitter, 1)));
    uint32_t clamps =
        EMIT(FOrdNotEqual, emitter->truth, ID(component(emitter, limits, COMPARISON_CLAMPS)),
             ID(number(emitter, 0)));
    struct comparison comparison = {original, module_definition(module, image_type)};
    comparison.image = EMIT(Image, image_type, ID(handle));
    comparison.reference = EMIT(Select, emitter->real, ID(clamps), ID(clamped), ID(reference));
    comparison.results = load_state(emitter, sampler, 0);
    comparison.options = load_state(emitter, sampler, 1);
    uint32_t result = original->op == SpvOpImageDrefGather ? compare_gathered(emitter, &comparison)
                                                           : compare_filtered(emitter, &comparison);
    module_rewrite(module, original, SpvOpCopyObject, OPERANDS(ID(result)));
}

static enum status check(const struct emitter *emitter, const struct instruction *original,
                         struct error *error)
{
    if (original->op == SpvOpImageSampleProjDrefExplicitLod ||
        (original->op == SpvOpImageSampleDrefExplicitLod &&
         !(original->operands[3] & SpvImageOperandsLodMask))) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "a depth comparison cannot be projected or take gradients: divide the "
                         "coordinate and give a mip level");
    }
    if (module_scalar(emitter->module, original->type)->id != emitter->real ||
        module_scalar(emitter->module, module_type_of(emitter->module, original->operands[1])->id)
                ->id != emitter->real) {
        return error_set(error, STATUS_UNSUPPORTED, "a depth comparison works on 32-bit floats");
    }
    return STATUS_OK;
}

static enum status begin(struct emitter *emitter, struct error *error)
{
    struct module *module = emitter->module;
    const struct interface *interface = &emitter->compilation->interface;
    size_t bindings = interface->resources.count;
    for (size_t i = 0; i < interface->resources.count; i++) {
        bindings += interface->resources.items[i].counter != NULL;
    }
    if (bindings >= LIMIT_KERNEL_RESOURCES) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "a kernel that compares depths may have %d resources",
                         LIMIT_KERNEL_RESOURCES - 1);
    }
    emitter->parameters = arena_allocate(module->arena, module->ids.count, sizeof(uint32_t));
    emitter->real = module_type(module, SpvOpTypeFloat, OPERANDS(LITERAL(32)));
    emitter->whole = module_type(module, SpvOpTypeInt, OPERANDS(LITERAL(32), LITERAL(0)));
    emitter->truth = module_type(module, SpvOpTypeBool, NULL, 0);
    module_insert_after(
        module, module->first,
        module_make(module, SpvOpCapability, 0, OPERANDS(LITERAL(SpvCapabilityImageQuery))));
    add_block(emitter);
    return STATUS_OK;
}

enum status pass_emulate_comparisons(struct compilation *compilation, struct error *error)
{
    struct emitter emitter = {compilation, &compilation->module};
    for (struct instruction *item = compilation->module.first; item; item = item->next) {
        if (item->op != SpvOpImageDrefGather && item->op != SpvOpImageSampleDrefExplicitLod &&
            item->op != SpvOpImageSampleProjDrefExplicitLod) {
            continue;
        }
        if ((!emitter.block && begin(&emitter, error)) || check(&emitter, item, error)) {
            return error->status;
        }
        replace(&emitter, item);
    }
    return STATUS_OK;
}
