// Runs a long loop, and reports how many turns the driver let it take.
#version 450

layout(local_size_x = 1) in;

layout(binding = 0) writeonly buffer Result
{
    uint turns;
    uint hash; // keeps the compiler from replacing the loop by its count
}
result;

layout(push_constant) uniform Push
{
    uint wanted;
};

void main()
{
    uint turns = 0;
    uint hash = 1;
    for (; turns < wanted; turns++) {
        hash = (hash ^ hash >> 7) * 31 + turns;
    }
    result.turns = turns;
    result.hash = hash;
}
