// Reads the stored values of a depth map at binding 0, of the type that constant 0 chooses.

const uint FLOAT32 = 0, FLOAT16 = 1, UINT16 = 2, UINT8 = 3;
const uint LINEAR = 0, FORWARD_Z = 1, REVERSED_Z = 2;

layout(constant_id = 0) const uint SAMPLE_TYPE = FLOAT32;

layout(binding = 0) readonly buffer Map
{
    uint map_words[];
};

float stored_value(uint index)
{
    switch (SAMPLE_TYPE) {
    case FLOAT16:
        return unpackHalf2x16(map_words[index / 2] >> index % 2 * 16).x;
    case UINT16:
        return float(map_words[index / 2] >> index % 2 * 16 & 0xffff);
    case UINT8:
        return float(map_words[index / 4] >> index % 4 * 8 & 0xff);
    default:
        return uintBitsToFloat(map_words[index]);
    }
}

// Eye distance over the far plane's. This is 1 / (a d + b), arranged so that no two large terms
// cancel near the far plane.
float linearize(float depth, uint hardware_depth, float far_over_near)
{
    if (hardware_depth == LINEAR || isinf(depth)) {
        return depth;
    }
    precise float rest = 1 - depth;
    precise float divisor =
        hardware_depth == REVERSED_Z ? far_over_near * depth + rest : far_over_near * rest + depth;
    return 1 / divisor;
}
