// Writes the mean of one attribute of the points in each cell.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS readonly
#include "sparse.glsl"
#include "sums.glsl"

// For a cell whose points had no colours, or had no normals or ones that cancel.
const vec3 GREY = vec3(0.75), ANY_NORMAL = vec3(0, 0, -1);

layout(binding = 1) readonly buffer CellSums
{
    Sums sums[];
};
layout(binding = 2) writeonly buffer Means
{
    uint means[]; // drops the writes past its end
};

layout(push_constant) uniform Push
{
    uint kind;
    uint capacity;
};

void main()
{
    for_each_item (index, is_grid(header, kind, capacity) ? header.count : 0) {
        vec4 totals;
        for (uint i = 0; i < 4; i++) {
            totals[i] = sums[index].high[i] * 4294967296.0 + sums[index].low[i];
        }
        vec3 mean = totals.xyz / max(totals.w, 1);
        if (ATTRIBUTE == COLORS) {
            means[index] = packUnorm4x8(vec4(totals.w > 0 ? mean / 255 : GREY, 1));
            continue;
        }
        mean /= SUM_UNIT;
        if (ATTRIBUTE == NORMALS) {
            mean = totals.w > 0 && length(mean - 1) > 1e-5 ? normalize(mean - 1) : ANY_NORMAL;
        } else {
            precise vec3 position =
                vec3(cell_at(index)) * header.cell_size + mean * header.cell_size;
            mean = position;
        }
        for (uint i = 0; i < 3; i++) {
            means[3 * index + i] = floatBitsToUint(mean[i]);
        }
    }
}
