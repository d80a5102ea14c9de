// Flushes denormal floats to zero.
#include "server/compile/hlsl/emit/denormals.h"

#include "server/compile/hlsl/emit/fold.h"

#define EXPONENT_BITS 0x7f800000U
#define SIGN_BIT 0x80000000U

static bool calls(SpvOp op, const struct operand *operands, uint64_t functions)
{
    return op == SpvOpExtInst && operands[1].word < 64 && functions >> operands[1].word & 1;
}

#define BIT(function) ((uint64_t)1 << GLSLstd450##function)

// A denormal vanishes in a sum with all but the very smallest normal numbers.
bool denormals_matter_in(SpvOp op, const struct operand *operands)
{
    return op == SpvOpFMul || op == SpvOpFDiv || op == SpvOpFRem || op == SpvOpDot ||
           (op >= SpvOpFOrdEqual && op <= SpvOpFUnordGreaterThanEqual) ||
           calls(op, operands,
                 BIT(Floor) | BIT(Ceil) | BIT(Fract) | BIT(Pow) | BIT(Log) | BIT(Log2) | BIT(Sqrt) |
                     BIT(InverseSqrt) | BIT(Fma));
}

bool denormals_come_from(SpvOp op, const struct operand *operands)
{
    return op == SpvOpFAdd || op == SpvOpFSub || op == SpvOpFMul || op == SpvOpFDiv ||
           op == SpvOpFRem || op == SpvOpDot ||
           calls(op, operands, BIT(Pow) | BIT(Exp) | BIT(Exp2) | BIT(Fma));
}

static bool may_be_denormal(const struct builder *ir, uint32_t id)
{
    const struct node *node = builder_node(ir, id);
    const struct instruction *item = &node->instruction;
    if (item->op == SpvOpCompositeExtract) {
        return !builder_node(ir, item->operands[0])->is_flushed;
    }
    bool may_be = !node->is_flushed && item->op != SpvOpConvertSToF && item->op != SpvOpConvertUToF;
    if (item->op == SpvOpCompositeConstruct) {
        may_be = false;
        for (uint32_t i = 0; i < item->count; i++) {
            may_be |= may_be_denormal(ir, item->operands[i]);
        }
    }
    return may_be;
}

static uint32_t add(struct builder *ir, SpvOp op, uint32_t type, const struct operand *operands,
                    size_t count)
{
    uint32_t known = fold_instruction(ir, op, type, operands, count);
    if (known) {
        return known;
    }
    struct node *node = builder_make(ir, op, type, operands, count);
    builder_append(ir, node);
    return node->instruction.id;
}

// The type with as many components as `shape`, and a constant of it.
static uint32_t shaped(struct builder *ir, uint32_t scalar, const struct instruction *shape)
{
    return shape->op == SpvOpTypeVector
               ? builder_intern(ir, SpvOpTypeVector, 0,
                                OPERANDS(ID(scalar), LITERAL(shape->operands[1])))
               : scalar;
}

static struct operand splat(struct builder *ir, uint32_t bits, const struct instruction *shape)
{
    struct operand one = ID(builder_uint(ir, bits));
    return shape->op == SpvOpTypeVector
               ? ID(builder_intern(ir, SpvOpConstantComposite,
                                   shaped(ir, builder_uint_type(ir), shape),
                                   (struct operand[]){one, one, one, one}, shape->operands[1]))
               : one;
}

uint32_t denormals_flush(struct builder *ir, uint32_t id)
{
    uint32_t type = builder_node(ir, id)->instruction.type;
    const struct instruction *scalar = type ? module_scalar(ir->module, type) : NULL;
    if (!scalar || scalar->op != SpvOpTypeFloat || scalar->operands[0] != 32 ||
        !may_be_denormal(ir, id)) {
        return id;
    }
    const struct instruction *shape = module_definition(ir->module, type);
    uint32_t words = shaped(ir, builder_uint_type(ir), shape);
    uint32_t flags = shaped(ir, builder_intern(ir, SpvOpTypeBool, 0, NULL, 0), shape);
    uint32_t bits = add(ir, SpvOpBitcast, words, OPERANDS(ID(id)));
    uint32_t exponent =
        add(ir, SpvOpBitwiseAnd, words, OPERANDS(ID(bits), splat(ir, EXPONENT_BITS, shape)));
    uint32_t is_tiny = add(ir, SpvOpIEqual, flags, OPERANDS(ID(exponent), splat(ir, 0, shape)));
    uint32_t mask = add(ir, SpvOpSelect, words,
                        OPERANDS(ID(is_tiny), splat(ir, SIGN_BIT, shape), splat(ir, ~0U, shape)));
    bits = add(ir, SpvOpBitwiseAnd, words, OPERANDS(ID(bits), ID(mask)));
    uint32_t flushed = add(ir, SpvOpBitcast, type, OPERANDS(ID(bits)));
    builder_node(ir, flushed)->is_flushed = true;
    return flushed;
}
