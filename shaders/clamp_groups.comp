// Clamps an indirect dispatch's counts to the device's limits, past which behaviour is undefined.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) buffer Counts
{
    uvec3 groups;
};

layout(push_constant) uniform Push
{
    uvec3 max_groups;
};

void main()
{
    groups = min(groups, max_groups);
}
