// The allow-list. Device addresses and variable pointers are left off it on purpose: with them a
// kernel could reach memory that robust access does not guard.
#include "server/compile/common/debug_calls.h"
#include "server/compile/passes/passes.h"
#include "server/spirv/binary.h"
#include "server/spirv/flow.h"

static const struct {
    SpvCapability capability;
    const char *feature;     // NULL if every Vulkan 1.3 device has it
    const char *alternative; // another feature that will do
} capabilities[] = {
    {SpvCapabilityShader},
    {SpvCapabilityMatrix},
    {SpvCapabilityInputAttachment},
    {SpvCapabilityDerivativeControl},
    {SpvCapabilitySampled1D},
    {SpvCapabilityImage1D},
    {SpvCapabilitySampledBuffer},
    {SpvCapabilityImageBuffer},
    {SpvCapabilityImageQuery},
    {SpvCapabilitySampledCubeArray, "imageCubeArray"},
    {SpvCapabilityImageCubeArray, "imageCubeArray"},
    {SpvCapabilityImageGatherExtended, "shaderImageGatherExtended"},
    {SpvCapabilityStorageImageReadWithoutFormat}, // pass_resolve_formats checks these two by use
    {SpvCapabilityStorageImageWriteWithoutFormat},
    {SpvCapabilityStorageImageExtendedFormats, "shaderStorageImageExtendedFormats"},
    {SpvCapabilitySignedZeroInfNanPreserve, "shaderSignedZeroInfNanPreserveFloat32"},
    {SpvCapabilityDenormFlushToZero, "shaderDenormFlushToZeroFloat32"},
    {SpvCapabilityFloat64, "shaderFloat64"},
    {SpvCapabilityFloat16, "shaderFloat16"},
    {SpvCapabilityInt64, "shaderInt64"},
    {SpvCapabilityInt16, "shaderInt16"},
    {SpvCapabilityInt8, "shaderInt8"},
    {SpvCapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {SpvCapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {SpvCapabilityInt64Atomics, "shaderBufferInt64Atomics", "shaderSharedInt64Atomics"},
    {SpvCapabilityAtomicFloat32AddEXT, "shaderBufferFloat32AtomicAdd",
     "shaderSharedFloat32AtomicAdd"},
    {SpvCapabilityVulkanMemoryModel, "vulkanMemoryModel"},
    {SpvCapabilityVulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
    {SpvCapabilityDotProduct, "shaderIntegerDotProduct"},
    {SpvCapabilityDotProductInputAll, "shaderIntegerDotProduct"},
    {SpvCapabilityDotProductInput4x8Bit, "shaderIntegerDotProduct"},
    {SpvCapabilityDotProductInput4x8BitPacked, "shaderIntegerDotProduct"},
    {SpvCapabilityGroupNonUniform, "subgroupBasic"},
    {SpvCapabilityGroupNonUniformVote, "subgroupVote"},
    {SpvCapabilityGroupNonUniformArithmetic, "subgroupArithmetic"},
    {SpvCapabilityGroupNonUniformBallot, "subgroupBallot"},
    {SpvCapabilityGroupNonUniformShuffle, "subgroupShuffle"},
    {SpvCapabilityGroupNonUniformShuffleRelative, "subgroupShuffleRelative"},
    {SpvCapabilityGroupNonUniformClustered, "subgroupClustered"},
    {SpvCapabilityGroupNonUniformQuad, "subgroupQuad"},
};

// Allowed extensions. What each adds is harmless, or needs a capability that is checked above.
static const char *const extensions[] = {
    "SPV_EXT_shader_atomic_float_add",
    "SPV_KHR_16bit_storage",
    "SPV_KHR_8bit_storage",
    "SPV_KHR_float_controls",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_no_integer_wrap_decoration",
    "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class",
    "SPV_KHR_terminate_invocation",
    "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model",
};

static enum status require(const struct target *target, const char *feature, struct error *error)
{
    if (!target_has(target, feature)) {
        return error_set(error, STATUS_UNSUPPORTED, "it needs %s, which this device lacks",
                         feature);
    }
    return STATUS_OK;
}

static enum status check_capability(const struct compilation *compilation, SpvCapability capability,
                                    struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        if (capabilities[i].capability != capability) {
            continue;
        }
        const char *alternative = capabilities[i].alternative;
        if (!capabilities[i].feature ||
            (alternative && target_has(&compilation->target, alternative))) {
            return STATUS_OK;
        }
        return require(&compilation->target, capabilities[i].feature, error);
    }
    return error_set(error, STATUS_UNSUPPORTED,
                     "it needs the SPIR-V capability %s, which Kiln does not allow",
                     binary_capability_name(&compilation->module, capability));
}

static enum status check_extension(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (strcmp(extensions[i], name) == 0) {
            return STATUS_OK;
        }
    }
    return error_set(error, STATUS_UNSUPPORTED,
                     "it needs the extension %s, which Kiln does not allow", name);
}

// Atomics on 64-bit integers and on floats need a separate feature for each kind of memory.
static enum status check_atomic(const struct compilation *compilation,
                                const struct instruction *atomic, struct error *error)
{
    const struct module *module = &compilation->module;
    const struct instruction *pointer = module_type_of(module, atomic->operands[0]);
    const struct instruction *type = module_definition(module, pointer->operands[1]);
    bool is_float = type->op == SpvOpTypeFloat;
    if (!is_float && (type->op != SpvOpTypeInt || type->operands[0] == 32)) {
        return STATUS_OK;
    }
    const char *memory = pointer->operands[0] == SpvStorageClassImage ? "Image" : "Buffer";
    memory = pointer->operands[0] == SpvStorageClassWorkgroup ? "Shared" : memory;
    const char *feature =
        arena_print(module->arena, "shader%s%s%u%s", memory, is_float ? "Float" : "Int",
                    type->operands[0], atomic->op == SpvOpAtomicFAddEXT ? "AtomicAdd" : "Atomics");
    return require(&compilation->target, feature, error);
}

static enum status check_subgroup_type(const struct compilation *compilation, uint32_t type_id,
                                       struct error *error)
{
    const struct instruction *type = module_scalar(&compilation->module, type_id);
    bool is_extended = (type->op == SpvOpTypeInt && type->operands[0] != 32) ||
                       (type->op == SpvOpTypeFloat && type->operands[0] == 16);
    return is_extended ? require(&compilation->target, "shaderSubgroupExtendedTypes", error)
                       : STATUS_OK;
}

// The data-flow analysis follows pointers through these instructions, so no others may make one.
static bool may_make_pointer(SpvOp op)
{
    return op == SpvOpVariable || op == SpvOpFunctionParameter || op == SpvOpAccessChain ||
           op == SpvOpInBoundsAccessChain || op == SpvOpCopyObject || op == SpvOpImageTexelPointer;
}

// Images and samplers are restricted as pointers are, so that each use traces to a bound resource.
static bool may_make_handle(const struct module *module, const struct instruction *instruction)
{
    if (instruction->op == SpvOpVariable) {
        return instruction->operands[0] == SpvStorageClassUniformConstant;
    }
    return instruction->op == SpvOpFunctionParameter ||
           (flow_passes_through(module, instruction) &&
            flow_is_handle(module, module_type_of(module, instruction->operands[0])));
}

static enum status check_instruction(const struct compilation *compilation,
                                     const struct instruction *instruction, struct error *error)
{
    const struct module *module = &compilation->module;
    SpvOp op = instruction->op;
    if (instruction_is_for_debug_calls(instruction)) {
        return STATUS_OK; // pass_instrument removes it
    }
    if (op == SpvOpCapability) {
        return check_capability(compilation, instruction->operands[0], error);
    }
    if (op == SpvOpExtension) {
        return check_extension(instruction_string(instruction, 0), error);
    }
    if (op == SpvOpExtInstImport &&
        strcmp(instruction_string(instruction, 0), "GLSL.std.450") != 0) {
        return check_extension(instruction_string(instruction, 0), error);
    }
    if ((op >= SpvOpAtomicLoad && op <= SpvOpAtomicXor) || op == SpvOpAtomicFAddEXT) {
        return check_atomic(compilation, instruction, error);
    }
    if (instruction->type && !may_make_pointer(op) &&
        module_definition(module, instruction->type)->op == SpvOpTypePointer) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "it has variable pointers, which Kiln does not allow");
    }
    if (instruction->type && flow_is_handle(module, module_definition(module, instruction->type)) &&
        !may_make_handle(module, instruction)) {
        return error_set(error, STATUS_UNSUPPORTED,
                         "it keeps a texture or a sampler in a variable, or chooses one as it "
                         "runs, which Kiln does not allow: branch around each use instead");
    }
    if (op >= SpvOpGroupNonUniformElect && op <= SpvOpGroupNonUniformQuadSwap) {
        return check_subgroup_type(compilation, instruction->type, error);
    }
    return STATUS_OK;
}

enum status pass_check_features(struct compilation *compilation, struct error *error)
{
    for (struct instruction *item = compilation->module.first; item; item = item->next) {
        if (check_instruction(compilation, item, error)) {
            break;
        }
    }
    return error->status;
}
