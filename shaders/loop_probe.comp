// Runs a long loop, and reports how many iterations the driver let it take.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) writeonly buffer Result
{
    uint iterations;
    uint hash; // keeps the compiler from replacing the loop by its count
}
result;

layout(push_constant) uniform Push
{
    uint wanted;
};

void main()
{
    uint iterations = 0;
    uint hash = 1;
    for (; iterations < wanted; iterations++) {
        hash = (hash ^ hash >> 7) * 31 + iterations;
    }
    result.iterations = iterations;
    result.hash = hash;
}
