// Reads a run of a depth map's pixels at binding 0. Constants 0 and 1 say how they are stored.

const uint FLOAT32 = 0, FLOAT16 = 1, UINT16 = 2, UINT8 = 3;
const uint RGB = 4, BGR = 5, RGBA = 6, BGRA = 7; // 24 bits, with the lowest byte named first
const uint LINEAR = 0, FORWARD_Z = 1, REVERSED_Z = 2;

layout(constant_id = 0) const uint SAMPLE_TYPE = FLOAT32;
layout(constant_id = 1) const bool FLIP = false;

struct Run {
    uint first_pixel;
    uint pixel_count;
    uint first_sample; // where the row of first_pixel starts in the map's binding
    uint width;
    float scale;
    uint hardware_depth;
    float far_over_near;
};

layout(binding = 0) readonly buffer Map
{
    uint map_words[];
};

uint byte_at(uint index)
{
    return map_words[index / 4] >> index % 4 * 8 & 0xff;
}

uint packed_value(uint index)
{
    uint red = index * (SAMPLE_TYPE >= RGBA ? 4 : 3);
    uvec3 bytes = uvec3(byte_at(red), byte_at(red + 1), byte_at(red + 2));
    bytes = SAMPLE_TYPE == BGR || SAMPLE_TYPE == BGRA ? bytes.zyx : bytes;
    return bytes.x | bytes.y << 8 | bytes.z << 16;
}

float stored_value(Run run, uint pixel)
{
    uint rows_on = (pixel / run.width - run.first_pixel / run.width) * run.width;
    uint index = run.first_sample + (FLIP ? -rows_on : rows_on) + pixel % run.width;
    switch (SAMPLE_TYPE) {
    case FLOAT16:
        return unpackHalf2x16(map_words[index / 2] >> index % 2 * 16).x;
    case UINT16:
        return float(map_words[index / 2] >> index % 2 * 16 & 0xffff);
    case UINT8:
        return float(byte_at(index));
    case FLOAT32:
        return uintBitsToFloat(map_words[index]);
    default:
        return float(packed_value(index));
    }
}

// Turns a hardware depth into eye distance, as a fraction of the far plane's. This is 1 / (a d +
// b), arranged so that no two large terms cancel near the far plane.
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

float depth_of(Run run, float stored)
{
    precise float depth = stored / run.scale;
    return linearize(depth, run.hardware_depth, run.far_over_near);
}
