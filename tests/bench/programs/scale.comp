// The named kernel that a new process runs.
#version 450

layout(local_size_x = 256) in;

layout(binding = 0) buffer Values
{
    uint values[];
};

layout(push_constant) uniform Push
{
    uint gain;
};

void main()
{
    values[gl_GlobalInvocationID.x] *= gain;
}
