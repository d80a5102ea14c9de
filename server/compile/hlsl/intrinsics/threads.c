// The intrinsics through which threads meet: barriers, atomics and waves. Also printf and assert.
#include "server/compile/hlsl/intrinsics/atomics.h"
#include "server/compile/hlsl/intrinsics/intrinsics.h"

enum {
    GROUP_MEMORY = SpvMemorySemanticsWorkgroupMemoryMask,
    DEVICE_MEMORY = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask,
    DEBUG_PRINTF = 1 // the one instruction of NonSemantic.DebugPrintf
};

static const struct hlsl_value nothing = {{TYPE_VOID}};

// `codes` has the kinds of memory, and whether the group's threads wait for each other.
static struct hlsl_value emit_barrier(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    uint32_t memory = call->intrinsic->codes[0];
    uint32_t group = builder_uint(ir, SpvScopeWorkgroup);
    uint32_t scope = memory & DEVICE_MEMORY ? builder_uint(ir, SpvScopeDevice) : group;
    uint32_t semantics = builder_uint(ir, memory | SpvMemorySemanticsAcquireReleaseMask);
    if (call->intrinsic->codes[1]) {
        EMIT(ir, SpvOpControlBarrier, 0, group, scope, semantics);
    } else {
        EMIT(ir, SpvOpMemoryBarrier, 0, scope, semantics);
    }
    return nothing;
}

static struct hlsl_value emit_atomic(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value target = call->arguments[0];
    if (target.type.kind == TYPE_MATRIX || target.type.columns > 1) {
        builder_fail(ir, "%s needs a scalar, not %s", call->name, type_name(ir, target.type));
    }
    struct atomic atomic = atomic_read(ir, after_prefix(call->name, "Interlocked"),
                                       target.type.base, call->arguments + 1, call->count - 1);
    uint32_t held = place_atomic(ir, target, atomic.op, atomic.value, atomic.comparand);
    atomic_finish(ir, atomic, value_of(target.type, held));
    return nothing;
}

static struct hlsl_value emit_lane_builtin(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    uint32_t variable = builder_builtin(ir, call->intrinsic->codes[0], builder_uint_type(ir));
    return value_of(type_scalar(BASE_UINT), code_load(ir, variable));
}

// Emits the row's instruction for a wave, with the call's arguments and then `last`, unless it is
// 0.
static struct hlsl_value emit_in_wave(const struct intrinsic_call *call, struct type result,
                                      uint32_t last)
{
    struct builder *ir = call->ir;
    SpvOp op = call->intrinsic->codes[0];
    uint32_t ids[4] = {builder_uint(ir, SpvScopeSubgroup)};
    size_t count = 1;
    if (call->count) {
        ids[count++] = call->arguments[0].id;
    }
    if (last) {
        ids[count++] = last;
    }
    if (op >= SpvOpGroupNonUniformQuadBroadcast && !ir->routine->is_unreachable) {
        ir->quad_use = ir->at;
    }
    return value_of(result, code_add_ids(ir, op, layout_value_type(ir, result), ids, count));
}

static struct hlsl_value emit_vote(const struct intrinsic_call *call)
{
    return emit_in_wave(call, type_scalar(BASE_BOOL), 0);
}

static struct hlsl_value emit_ballot(const struct intrinsic_call *call)
{
    return emit_in_wave(call, type_vector(BASE_UINT, 4), 0);
}

// Vulkan's vote is on a whole vector, and Direct3D's on each component.
static struct hlsl_value emit_all_equal(const struct intrinsic_call *call)
{
    value_list components = {0};
    value_flatten(call->ir, call->arguments[0], &components);
    for (size_t i = 0; i < components.count; i++) {
        struct intrinsic_call one = *call;
        one.arguments = &components.items[i];
        components.items[i] = emit_vote(&one);
    }
    return value_build(call->ir, type_with_base(call->arguments[0].type, BASE_BOOL),
                       components.items);
}

static struct hlsl_value emit_read_lane(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    uint32_t lane =
        call->count > 1 ? value_convert(ir, call->arguments[1], type_scalar(BASE_UINT)).id : 0;
    return emit_in_wave(call, call->arguments[0].type, lane);
}

static struct hlsl_value emit_quad_swap(const struct intrinsic_call *call)
{
    return emit_in_wave(call, call->arguments[0].type,
                        builder_uint(call->ir, call->intrinsic->codes[1]));
}

// A name with "Prefix" takes the lanes before this one, and any other all lanes.
static struct hlsl_value emit_reduction(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value value = call->arguments[0];
    SpvOp op = intrinsic_code(call, value.type.base);
    struct type type =
        op == SpvOpGroupNonUniformBallotBitCount ? type_scalar(BASE_UINT) : value.type;
    SpvGroupOperation lanes =
        strstr(call->name, "Prefix") ? SpvGroupOperationExclusiveScan : SpvGroupOperationReduce;
    return value_of(type, code_add(ir, op, layout_value_type(ir, type),
                                   OPERANDS(ID(builder_uint(ir, SpvScopeSubgroup)), LITERAL(lanes),
                                            ID(value.id))));
}

static void print(struct builder *ir, const char *format, const struct hlsl_value *values,
                  size_t count)
{
    struct operand *operands = arena_allocate(ir->arena, count + 3, sizeof *operands);
    operands[0] = ID(builder_import(ir, "NonSemantic.DebugPrintf"));
    operands[1] = LITERAL(DEBUG_PRINTF);
    operands[2] = ID(builder_string(ir, format));
    for (size_t i = 0; i < count; i++) {
        if (!type_is_numeric(values[i].type)) {
            builder_fail(ir, "printf takes numbers, not %s", type_name(ir, values[i].type));
        }
        operands[3 + i] = ID(values[i].id);
    }
    struct node *node =
        builder_make(ir, SpvOpExtInst, layout_value_type(ir, nothing.type), operands, count + 3);
    builder_append(ir, node);
}

static bool starts_with_string(const struct hlsl_value *arguments)
{
    return arguments[0].type.kind == TYPE_IGNORED && arguments[0].name;
}

static struct hlsl_value emit_printf(const struct intrinsic_call *call)
{
    print(call->ir, call->arguments[0].name, call->arguments + 1, call->count - 1);
    return nothing;
}

// A failed assertion is a printf whose format the sanitizer knows by its start.
static struct hlsl_value emit_assert(const struct intrinsic_call *call)
{
    struct builder *ir = call->ir;
    struct hlsl_value condition = call->arguments[0];
    const char *text = token_join(ir->arena, call->bracket->next, call->bracket->closer);
    uint32_t end = code_begin_if(
        ir, EMIT(ir, SpvOpLogicalNot, layout_value_type(ir, condition.type), condition.id));
    print(ir, arena_print(ir->arena, "kiln:assert:%.200s", text), NULL, 0);
    code_end_if(ir, end);
    return nothing;
}

#define ATOMIC(name) {"Interlocked" name, "o*", .emit = emit_atomic, .takes_matrices = true}
#define WAVE(function, ...) .emit = function, .codes = {__VA_ARGS__}
#define SUM                                                                                        \
    WAVE(emit_reduction, SpvOpGroupNonUniformFAdd, SpvOpGroupNonUniformIAdd,                       \
         SpvOpGroupNonUniformIAdd)
#define PRODUCT                                                                                    \
    WAVE(emit_reduction, SpvOpGroupNonUniformFMul, SpvOpGroupNonUniformIMul,                       \
         SpvOpGroupNonUniformIMul)

const struct intrinsic thread_intrinsics[] = {
    {"GroupMemoryBarrier", "", .emit = emit_barrier, .codes = {GROUP_MEMORY}},
    {"DeviceMemoryBarrier", "", .emit = emit_barrier, .codes = {DEVICE_MEMORY}},
    {"AllMemoryBarrier", "", .emit = emit_barrier, .codes = {GROUP_MEMORY | DEVICE_MEMORY}},
    {"GroupMemoryBarrierWithGroupSync", "", .emit = emit_barrier, .codes = {GROUP_MEMORY, true}},
    {"DeviceMemoryBarrierWithGroupSync", "", .emit = emit_barrier, .codes = {DEVICE_MEMORY, true}},
    {"AllMemoryBarrierWithGroupSync", "", .emit = emit_barrier,
     .codes = {GROUP_MEMORY | DEVICE_MEMORY, true}},

    ATOMIC("Add"),
    ATOMIC("And"),
    ATOMIC("Or"),
    ATOMIC("Xor"),
    ATOMIC("Min"),
    ATOMIC("Max"),
    ATOMIC("Exchange"),
    ATOMIC("CompareExchange"),
    ATOMIC("CompareStore"),

    {"WaveGetLaneCount", "", WAVE(emit_lane_builtin, SpvBuiltInSubgroupSize)},
    {"WaveGetLaneIndex", "", WAVE(emit_lane_builtin, SpvBuiltInSubgroupLocalInvocationId)},
    {"WaveIsFirstLane", "", WAVE(emit_vote, SpvOpGroupNonUniformElect)},
    {"WaveActiveAnyTrue", "s", DOMAIN_BOOL, WAVE(emit_vote, SpvOpGroupNonUniformAny)},
    {"WaveActiveAllTrue", "s", DOMAIN_BOOL, WAVE(emit_vote, SpvOpGroupNonUniformAll)},
    {"WaveActiveAllEqual", "x", WAVE(emit_all_equal, SpvOpGroupNonUniformAllEqual)},
    {"WaveActiveBallot", "s", DOMAIN_BOOL, WAVE(emit_ballot, SpvOpGroupNonUniformBallot)},
    {"WaveReadLaneFirst", "x", WAVE(emit_read_lane, SpvOpGroupNonUniformBroadcastFirst)},
    {"WaveReadLaneAt", "xn", WAVE(emit_read_lane, SpvOpGroupNonUniformShuffle)},
    {"_CountBits", "4", DOMAIN_UINT, WAVE(emit_reduction, SpvOpGroupNonUniformBallotBitCount)},
    {"_PrefixCountBits", "4", DOMAIN_UINT,
     WAVE(emit_reduction, SpvOpGroupNonUniformBallotBitCount)},
    {"WaveActiveCountBits", "s", DOMAIN_BOOL, "_CountBits(WaveActiveBallot(a))"},
    {"WavePrefixCountBits", "s", DOMAIN_BOOL, "_PrefixCountBits(WaveActiveBallot(a))"},
    {"WaveActiveSum", "x", DOMAIN_NUMBERS, SUM},
    {"WavePrefixSum", "x", DOMAIN_NUMBERS, SUM},
    {"WaveActiveProduct", "x", DOMAIN_NUMBERS, PRODUCT},
    {"WavePrefixProduct", "x", DOMAIN_NUMBERS, PRODUCT},
    {"WaveActiveMin", "x", DOMAIN_NUMBERS,
     WAVE(emit_reduction, SpvOpGroupNonUniformFMin, SpvOpGroupNonUniformSMin,
          SpvOpGroupNonUniformUMin)},
    {"WaveActiveMax", "x", DOMAIN_NUMBERS,
     WAVE(emit_reduction, SpvOpGroupNonUniformFMax, SpvOpGroupNonUniformSMax,
          SpvOpGroupNonUniformUMax)},
    {"WaveActiveBitAnd", "x", DOMAIN_INTEGERS,
     WAVE(emit_reduction, SpvOpGroupNonUniformBitwiseAnd)},
    {"WaveActiveBitOr", "x", DOMAIN_INTEGERS, WAVE(emit_reduction, SpvOpGroupNonUniformBitwiseOr)},
    {"WaveActiveBitXor", "x", DOMAIN_INTEGERS,
     WAVE(emit_reduction, SpvOpGroupNonUniformBitwiseXor)},
    {"QuadReadLaneAt", "xn", WAVE(emit_read_lane, SpvOpGroupNonUniformQuadBroadcast)},
    {"QuadReadAcrossX", "x", WAVE(emit_quad_swap, SpvOpGroupNonUniformQuadSwap, 0)},
    {"QuadReadAcrossY", "x", WAVE(emit_quad_swap, SpvOpGroupNonUniformQuadSwap, 1)},
    {"QuadReadAcrossDiagonal", "x", WAVE(emit_quad_swap, SpvOpGroupNonUniformQuadSwap, 2)},
    {"QuadAny", "s", DOMAIN_BOOL,
     "let pair = a || QuadReadAcrossX(a); pair || QuadReadAcrossY(pair)"},
    {"QuadAll", "s", DOMAIN_BOOL, "!QuadAny(!a)"},

    {"printf", ".*", .emit = emit_printf, .applies = starts_with_string},
    {"assert", "s", DOMAIN_BOOL, .emit = emit_assert},
    {0},
};
