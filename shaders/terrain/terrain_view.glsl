// The scene that the three passes of a terrain's picture share: a block of land, whose longer side
// is 1 and whose lowest point is at y = 0, seen in parallel projection from above a corner.

layout(binding = 0) readonly buffer Heights
{
    float heights[];
};

layout(push_constant) uniform Push
{
    uvec2 map_size;
    uvec2 light_size;
    uvec2 picture_size;
    float low;    // the stored height at y = 0
    float gain;   // from stored heights to y
    float summit; // y of the highest point
    float sea;    // y of the water
};

const uint SAMPLES = 2;  // along each side of a pixel
const float BASE = 0.03; // how far the block reaches below y = 0
const float MARGIN = 1.06;
const vec2 RIGHT = vec2(0.8660254, -0.5); // in x and z
const vec2 AHEAD = vec2(-0.5, -0.8660254);
const vec2 TILT = vec2(0.5, 0.8660254); // what a step ahead, and a step up, add to screen height
const vec3 SUN = normalize(vec3(-0.85, 0.46, 0.2));

// For each sample the sweep stores how far past the wall its ray hit the ground, or one of these.
const float HIT_NOTHING = -2, HIT_WALL = -1;

vec2 half_extent()
{
    return 0.5 * vec2(map_size - 1) / (max(map_size.x, map_size.y) - 1);
}

// Where a place lies in a grid that covers the block.
vec2 grid_point(vec2 place, uvec2 size)
{
    return clamp(0.5 + 0.5 * place / half_extent(), 0, 1) * vec2(size - 1);
}

float ground(vec2 place)
{
    vec2 point = grid_point(place, map_size);
    uvec2 cell = min(uvec2(point), map_size - 2);
    vec2 part = point - cell;
    uint north = cell.y * map_size.x + cell.x;
    uint south = north + map_size.x;
    vec4 corners = vec4(heights[north], heights[south], heights[north + 1], heights[south + 1]);
    vec2 sides = mix(corners.xy - low, corners.zw - low, part.x);
    return mix(sides.x, sides.y, part.y) * gain;
}

// The ground, or the water over it.
float surface(vec2 place)
{
    return max(ground(place), sea);
}

// Half the width and the height of the block's footprint on the screen.
vec2 footprint()
{
    return vec2(dot(half_extent(), abs(RIGHT)), dot(half_extent(), abs(AHEAD)) * TILT.x);
}

// The length of a sample's side, such that the whole block fits the picture.
float sample_length()
{
    vec2 needed = 2 * footprint() + vec2(0, (summit + BASE) * TILT.y);
    vec2 lengths = MARGIN * needed / vec2(picture_size * SAMPLES);
    return max(lengths.x, lengths.y);
}

// The middle of a sample, whose rows count from the bottom.
vec2 screen_point(uvec2 index)
{
    vec2 from_centre = vec2(index) + 0.5 - 0.5 * vec2(picture_size * SAMPLES);
    return from_centre * sample_length() + vec2(0, 0.5 * (summit - BASE) * TILT.y);
}

// How far ahead a column of the screen enters the block, and leaves it.
vec2 crossing(float screen_x)
{
    vec2 enter = (half_extent() - screen_x * RIGHT) / AHEAD;
    vec2 leave = (-half_extent() - screen_x * RIGHT) / AHEAD;
    return vec2(max(enter.x, enter.y), min(leave.x, leave.y));
}
