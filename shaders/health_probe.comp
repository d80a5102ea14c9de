// Writes words that follow from a seed, for the daemon to check.
#version 450

layout(local_size_x = 64) in;

layout(binding = 0) writeonly buffer Result
{
    uint words[];
};

layout(push_constant) uniform Push
{
    uint seed;
};

const uint FACTOR = 1664525;

void main()
{
    words[gl_LocalInvocationIndex] = (seed + gl_LocalInvocationIndex) * FACTOR;
}
