// Reads and assigns casts and bit fields.
#include "server/compile/hlsl/values/operators.h"
#include "server/compile/hlsl/values/place.h"

struct view {
    struct hlsl_value whole;
    struct bit_field bits; // its count is 0 for a cast
};

static struct hlsl_value with_view(struct builder *ir, struct hlsl_value value, struct view view)
{
    if (view.whole.place || view.whole.view) {
        value.view = memcpy(arena_allocate(ir->arena, 1, sizeof view), &view, sizeof view);
    }
    return value;
}

struct hlsl_value view_as(struct builder *ir, struct hlsl_value whole, struct type type)
{
    return with_view(ir, value_cast(ir, place_load(ir, whole), type), (struct view){whole});
}

// Assigning `(float2)v` changes the components of v that the cast keeps.
static struct hlsl_value replace_components(struct builder *ir, struct hlsl_value whole,
                                            struct hlsl_value part)
{
    value_list old = {0};
    value_list new = {0};
    value_flatten(ir, whole, &old);
    value_flatten(ir, part, &new);
    if (new.count > old.count) {
        builder_fail(ir, "a cast to a larger type cannot be assigned");
    }
    bool are_matrices = whole.type.kind == TYPE_MATRIX && part.type.kind == TYPE_MATRIX;
    for (size_t i = 0; i < new.count; i++) {
        size_t row = are_matrices ? i / part.type.columns : 0;
        old.items[i + row * (size_t)(whole.type.columns - part.type.columns)] = new.items[i];
    }
    return value_build(ir, whole.type, old.items);
}

static struct hlsl_value with_bits(struct builder *ir, struct hlsl_value value, const char *op,
                                   uint64_t bits)
{
    return operator_binary(ir, op, value, value_integer(ir, value.type.base, bits));
}

// The second shift extends the sign of a signed field.
static struct hlsl_value extract_bits(struct builder *ir, struct hlsl_value whole,
                                      struct bit_field bits)
{
    uint32_t spare = base_width(bits.base) - bits.count;
    whole = with_bits(ir, value_with_base(ir, whole, bits.base), "<<", spare - bits.first);
    return with_bits(ir, whole, ">>", spare);
}

struct hlsl_value view_of_bits(struct builder *ir, struct hlsl_value whole, struct bit_field bits)
{
    return with_view(ir, extract_bits(ir, place_load(ir, whole), bits), (struct view){whole, bits});
}

struct hlsl_value view_store(struct builder *ir, struct hlsl_value target, struct hlsl_value source)
{
    struct bit_field bits = target.view->bits;
    struct hlsl_value whole = place_load(ir, target.view->whole);
    source = value_convert(ir, source, target.type);
    if (bits.count) {
        uint64_t mask = UINT64_MAX >> (64 - bits.count) << bits.first;
        struct hlsl_value moved = with_bits(ir, with_bits(ir, source, "<<", bits.first), "&", mask);
        whole = operator_binary(ir, "|", with_bits(ir, whole, "&", ~mask), moved);
        source = extract_bits(ir, whole, bits);
    } else {
        whole = replace_components(ir, whole, source);
    }
    place_store(ir, target.view->whole, whole);
    return source;
}
