// What both kernels of a radix sort's pass share.

#include "words.glsl"

const uint DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;

layout(constant_id = 0) const uint TYPE = UINT32;
layout(constant_id = 1) const bool DESCENDING = false;

layout(push_constant) uniform Push
{
    uint key_count;
    uint first_tile;
    uint window_first;
    uint window_count;
    uint table_width; // the table has a row for each digit, and a column for each tile
    uint shift;
};

// Returns the key's digit for this pass. The two zeros sort as equal and every NaN sorts last, but
// the keys that are moved keep their bits.
uint digit_of(uint key)
{
    uint order =
        to_ordered(TYPE == FLOAT32 && key == SIGN_BIT ? 0 : key, TYPE) ^ (DESCENDING ? ~0u : 0);
    return bitfieldExtract(TYPE == FLOAT32 && is_nan(key) ? ~0u : order, int(shift),
                           int(DIGIT_BITS));
}

// A key that sorts last, to fill the last tile.
uint padding()
{
    return TYPE == FLOAT32 ? ~0u : from_ordered(DESCENDING ? 0 : ~0u, TYPE);
}
