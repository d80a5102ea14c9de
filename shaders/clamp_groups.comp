// Holds the counts of an indirect dispatch to the device's limits, past which anything may happen.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) buffer Counts
{
    uvec3 groups;
};

layout(push_constant) uniform Push
{
    uvec3 most;
};

void main()
{
    groups = min(groups, most);
}
