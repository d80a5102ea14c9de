// Puts the instructions that a kernel needs into the module, in SPIR-V's order.
#include "server/compile/hlsl/emit/finish.h"

#include "server/compile/reflect/declaration.h"

enum {
    VERSION_1_5 = 0x10500,
    VERSION_1_6 = 0x10600
};

struct assembly {
    struct builder *ir;
    struct instruction *last;
    ARRAY(SpvCapability) capabilities;
    node_list code; // of all functions, with its lines
};

static void add(struct assembly *assembly, struct node *node)
{
    if (assembly->last) {
        module_insert_after(assembly->ir->module, assembly->last, &node->instruction);
    } else {
        assembly->ir->module->first = &node->instruction;
    }
    assembly->last = &node->instruction;
}

static bool has(const struct assembly *assembly, SpvCapability capability)
{
    for (size_t i = 0; i < assembly->capabilities.count; i++) {
        if (assembly->capabilities.items[i] == capability) {
            return true;
        }
    }
    return false;
}

static void need(struct assembly *assembly, SpvCapability capability)
{
    if (!has(assembly, capability)) {
        *arena_push(assembly->ir->arena, &assembly->capabilities) = capability;
    }
}

static void need_for_image(struct assembly *assembly, const struct instruction *image)
{
    bool is_storage = image->operands[IMAGE_SAMPLED] == IMAGE_IS_STORAGE;
    if (image->operands[IMAGE_DIM] == SpvDim1D) {
        need(assembly, is_storage ? SpvCapabilityImage1D : SpvCapabilitySampled1D);
    } else if (image->operands[IMAGE_DIM] == SpvDimBuffer) {
        need(assembly, is_storage ? SpvCapabilityImageBuffer : SpvCapabilitySampledBuffer);
    } else if (image->operands[IMAGE_DIM] == SpvDimCube && image->operands[IMAGE_ARRAYED]) {
        need(assembly, SpvCapabilitySampledCubeArray);
    }
    if (is_storage) { // pass_resolve_formats keeps those that the kernel needs
        need(assembly, SpvCapabilityStorageImageReadWithoutFormat);
        need(assembly, SpvCapabilityStorageImageWriteWithoutFormat);
    }
}

// Whether a type has a scalar of `width` bits in it.
static bool holds_width(const struct module *module, uint32_t id, uint32_t width)
{
    const struct instruction *type = module_definition(module, id);
    if (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) {
        return type->operands[0] == width;
    }
    for (uint32_t i = 0; i < (type->op == SpvOpTypeStruct ? type->count : 1); i++) {
        if (holds_width(module, type->operands[i], width)) {
            return true;
        }
    }
    return false;
}

static void need_for_variable(struct assembly *assembly, const struct instruction *variable)
{
    const struct module *module = assembly->ir->module;
    bool is_uniform = variable->operands[0] == SpvStorageClassUniform;
    if (is_uniform || variable->operands[0] == SpvStorageClassStorageBuffer) {
        uint32_t block = module_pointee(module, variable)->id;
        if ((has(assembly, SpvCapabilityInt16) || has(assembly, SpvCapabilityFloat16)) &&
            holds_width(module, block, 16)) {
            need(assembly, is_uniform ? SpvCapabilityUniformAndStorageBuffer16BitAccess
                                      : SpvCapabilityStorageBuffer16BitAccess);
        }
        if (has(assembly, SpvCapabilityInt8) && holds_width(module, block, 8)) {
            need(assembly, is_uniform ? SpvCapabilityUniformAndStorageBuffer8BitAccess
                                      : SpvCapabilityStorageBuffer8BitAccess);
        }
    } else if (variable->operands[0] == SpvStorageClassInput &&
               (variable->operands[1] == SpvBuiltInSubgroupSize ||
                variable->operands[1] == SpvBuiltInSubgroupLocalInvocationId)) {
        need(assembly, SpvCapabilityGroupNonUniform);
    }
}

static void need_for_global(struct assembly *assembly, const struct instruction *item)
{
    if (item->op == SpvOpTypeImage) {
        need_for_image(assembly, item);
    } else if (item->op == SpvOpVariable) {
        need_for_variable(assembly, item);
    } else if (item->op == SpvOpTypeFloat && item->operands[0] != 32) {
        need(assembly, item->operands[0] == 64 ? SpvCapabilityFloat64 : SpvCapabilityFloat16);
    } else if (item->op == SpvOpTypeInt && item->operands[0] == 64) {
        need(assembly, SpvCapabilityInt64);
    } else if (item->op == SpvOpTypeInt && item->operands[0] != 32) {
        need(assembly, item->operands[0] == 16 ? SpvCapabilityInt16 : SpvCapabilityInt8);
    }
}

static void need_for_code(struct assembly *assembly, const struct instruction *item)
{
    static const struct {
        SpvOp first, last;
        SpvCapability capability;
    } ranges[] = {
        {SpvOpImageQuerySizeLod, SpvOpImageQuerySamples, SpvCapabilityImageQuery},
        {SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap, SpvCapabilityGroupNonUniform},
        {SpvOpGroupNonUniformAll, SpvOpGroupNonUniformAllEqual, SpvCapabilityGroupNonUniformVote},
        {SpvOpGroupNonUniformBroadcast, SpvOpGroupNonUniformBallotFindMSB,
         SpvCapabilityGroupNonUniformBallot},
        {SpvOpGroupNonUniformShuffle, SpvOpGroupNonUniformShuffleXor,
         SpvCapabilityGroupNonUniformShuffle},
        {SpvOpGroupNonUniformIAdd, SpvOpGroupNonUniformLogicalXor,
         SpvCapabilityGroupNonUniformArithmetic},
        {SpvOpGroupNonUniformQuadBroadcast, SpvOpGroupNonUniformQuadSwap,
         SpvCapabilityGroupNonUniformQuad},
        {SpvOpAtomicFAddEXT, SpvOpAtomicFAddEXT, SpvCapabilityAtomicFloat32AddEXT},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (item->op >= ranges[i].first && item->op <= ranges[i].last) {
            need(assembly, ranges[i].capability);
        }
    }
    bool is_gather = item->op == SpvOpImageGather || item->op == SpvOpImageDrefGather;
    if (is_gather && item->count > 3 && item->operands[3] & SpvImageOperandsOffsetMask) {
        need(assembly, SpvCapabilityImageGatherExtended);
    }
    if (item->op >= SpvOpAtomicExchange && item->op <= SpvOpAtomicXor &&
        holds_width(assembly->ir->module, item->type, 64)) {
        need(assembly, SpvCapabilityInt64Atomics);
    }
}

static bool may_be_fused(SpvOp op)
{
    return op == SpvOpFAdd || op == SpvOpFSub || op == SpvOpFMul || op == SpvOpFDiv ||
           op == SpvOpDot;
}

// Lists a routine's live instructions, with an OpLine wherever a block or a line begins.
static void collect(struct assembly *assembly, const node_list *nodes)
{
    struct builder *ir = assembly->ir;
    const struct token *line = NULL;
    SpvOp previous = SpvOpNop;
    for (size_t i = 0; i < nodes->count; i++) {
        struct node *node = nodes->items[i];
        SpvOp op = node->instruction.op;
        if (!node->is_live) {
            continue;
        }
        if (op == SpvOpLabel) {
            line = NULL;
        } else if (op != SpvOpFunctionEnd && op != SpvOpFunctionParameter && op != SpvOpFunction &&
                   previous != SpvOpLoopMerge && previous != SpvOpSelectionMerge &&
                   (!line || line->line != node->at->line || line->file != node->at->file)) {
            line = node->at;
            uint32_t file = builder_string(ir, line->file);
            builder_node(ir, file)->is_live = true;
            struct node *position =
                builder_make(ir, SpvOpLine, 0, OPERANDS(ID(file), LITERAL(line->line), LITERAL(0)));
            *arena_push(ir->arena, &assembly->code) = position;
        }
        if (ir->is_precise && may_be_fused(op)) {
            DECORATE(ir, node->instruction.id, LITERAL(SpvDecorationNoContraction));
        }
        need_for_code(assembly, &node->instruction);
        *arena_push(ir->arena, &assembly->code) = node;
        previous = op;
    }
}

static void add_live(struct assembly *assembly, const node_list *nodes, SpvOp op)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i]->is_live && nodes->items[i]->instruction.op == op) {
            add(assembly, nodes->items[i]);
        }
    }
}

static void add_annotations(struct assembly *assembly, bool names)
{
    const node_list *nodes = &assembly->ir->annotations;
    for (size_t i = 0; i < nodes->count; i++) {
        const struct instruction *item = &nodes->items[i]->instruction;
        if (builder_node(assembly->ir, item->operands[0])->is_live &&
            (item->op == SpvOpName || item->op == SpvOpMemberName) == names) {
            add(assembly, nodes->items[i]);
        }
    }
}

static void add_extensions(struct assembly *assembly)
{
    struct builder *ir = assembly->ir;
    if (has(assembly, SpvCapabilityAtomicFloat32AddEXT)) {
        add(assembly,
            builder_make_text(ir, SpvOpExtension, NULL, 0, "SPV_EXT_shader_atomic_float_add"));
    }
    for (size_t i = 0; i < ir->imports.count; i++) {
        const struct node *import = ir->imports.items[i];
        if (import->is_live && import->instruction.op == SpvOpExtInstImport &&
            after_prefix(instruction_string(&import->instruction, 0), "NonSemantic.")) {
            add(assembly,
                builder_make_text(ir, SpvOpExtension, NULL, 0, "SPV_KHR_non_semantic_info"));
            return;
        }
    }
}

static void add_entry_point(struct assembly *assembly, uint32_t function, const char *name)
{
    struct builder *ir = assembly->ir;
    struct node *entry = builder_make_text(
        ir, SpvOpEntryPoint, OPERANDS(LITERAL(SpvExecutionModelGLCompute), ID(function)), name);
    ARRAY(struct operand) operands = {0};
    for (uint32_t i = 0; i < entry->instruction.count; i++) {
        *arena_push(ir->arena, &operands) =
            (struct operand){entry->instruction.operands[i], entry->instruction.is_id[i]};
    }
    for (size_t i = 0; i < ir->globals.count; i++) {
        const struct node *node = ir->globals.items[i];
        if (node->is_live && node->instruction.op == SpvOpVariable) {
            *arena_push(ir->arena, &operands) = ID(node->instruction.id);
        }
    }
    add(assembly, builder_make(ir, SpvOpEntryPoint, 0, operands.items, operands.count));
}

// Direct3D keeps NaN, infinity and the sign of zero, and flushes 32-bit denormals.
static const struct {
    const char *feature;
    SpvCapability capability;
    SpvExecutionMode mode;
} float_controls[] = {
    {"shaderSignedZeroInfNanPreserveFloat32", SpvCapabilitySignedZeroInfNanPreserve,
     SpvExecutionModeSignedZeroInfNanPreserve},
    {"shaderDenormFlushToZeroFloat32", SpvCapabilityDenormFlushToZero,
     SpvExecutionModeDenormFlushToZero},
};

static void find_capabilities(struct assembly *assembly)
{
    struct builder *ir = assembly->ir;
    need(assembly, SpvCapabilityShader);
    for (size_t i = 0; i < COUNT_OF(float_controls); i++) {
        if (target_has(&ir->compilation->target, float_controls[i].feature)) {
            need(assembly, float_controls[i].capability);
        }
    }
    for (size_t i = 0; i < ir->globals.count; i++) {
        if (ir->globals.items[i]->is_live) {
            need_for_global(assembly, &ir->globals.items[i]->instruction);
        }
    }
    for (size_t i = 0; i < ir->routines.count; i++) {
        collect(assembly, &ir->routines.items[i]->head);
        collect(assembly, &ir->routines.items[i]->body);
    }
}

// Drops the operands that only told it from others: see builder_intern.
static void add_global(struct assembly *assembly, struct node *node)
{
    struct instruction *item = &node->instruction;
    if (item->op == SpvOpVariable && item->operands[0] == SpvStorageClassInput) {
        item->count = 1;
    } else if (item->op == SpvOpTypeArray) {
        item->count = 2;
    }
    add(assembly, node);
}

void finish_module(struct builder *ir, const struct routine *entry, const char *name,
                   const uint32_t group_size[3])
{
    struct assembly assembly = {ir};
    find_capabilities(&assembly);

    // From 1.6 on, SubgroupSize is the number of lanes that really run, which on Intel varies.
    ir->module->version = has(&assembly, SpvCapabilityGroupNonUniform) ? VERSION_1_6 : VERSION_1_5;
    for (size_t i = 0; i < assembly.capabilities.count; i++) {
        add(&assembly, builder_make(ir, SpvOpCapability, 0,
                                    OPERANDS(LITERAL(assembly.capabilities.items[i]))));
    }
    add_extensions(&assembly);
    add_live(&assembly, &ir->imports, SpvOpExtInstImport);
    add(&assembly,
        builder_make(ir, SpvOpMemoryModel, 0,
                     OPERANDS(LITERAL(SpvAddressingModelLogical), LITERAL(SpvMemoryModelGLSL450))));
    add_entry_point(&assembly, entry->id, name);
    add(&assembly, builder_make(ir, SpvOpExecutionMode, 0,
                                OPERANDS(ID(entry->id), LITERAL(SpvExecutionModeLocalSize),
                                         LITERAL(group_size[0]), LITERAL(group_size[1]),
                                         LITERAL(group_size[2]))));
    for (size_t i = 0; i < COUNT_OF(float_controls); i++) {
        if (has(&assembly, float_controls[i].capability)) {
            add(&assembly, builder_make(ir, SpvOpExecutionMode, 0,
                                        OPERANDS(ID(entry->id), LITERAL(float_controls[i].mode),
                                                 LITERAL(32))));
        }
    }
    add_live(&assembly, &ir->imports, SpvOpString);
    add_annotations(&assembly, true);
    add_annotations(&assembly, false);
    for (size_t i = 0; i < ir->globals.count; i++) {
        struct node *node = ir->globals.items[i];
        if (node->is_live) {
            add_global(&assembly, node);
        }
    }
    for (size_t i = 0; i < assembly.code.count; i++) {
        add(&assembly, assembly.code.items[i]);
    }
}
