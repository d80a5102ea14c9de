// What a kernel calls for printf. server/compile/sanitize links these functions into it.
#version 450
#include "server/compile/sanitize/layout.h"

layout(binding = 0) buffer Printed
{
    uint printed[];
};

const uint NO_ROOM = 0;

// Reserves a record, and returns where its `size` words of arguments go.
uint begin_record(const uint format, const uint size)
{
    // The first test keeps the counter from wrapping around.
    uint start = PRINT_CAPACITY;
    if (atomicOr(printed[PRINT_USED], 0) < PRINT_CAPACITY) {
        start = atomicAdd(printed[PRINT_USED], PRINT_RECORD_HEADER + size);
    }
    uint arguments = NO_ROOM;
    if (start + PRINT_RECORD_HEADER + size <= PRINT_CAPACITY) {
        uint record = PRINT_RECORDS + start;
        printed[record] = format + 1;
        printed[record + 1] = gl_GlobalInvocationID.x;
        printed[record + 2] = gl_GlobalInvocationID.y;
        printed[record + 3] = gl_GlobalInvocationID.z;
        arguments = record + PRINT_RECORD_HEADER;
    } else {
        atomicAdd(printed[PRINT_DROPPED], 1);
    }
    return arguments;
}

void put_word(const uint arguments, const uint index, const uint word)
{
    if (arguments != NO_ROOM) {
        printed[arguments + index] = word;
    }
}

// Never run: the compiler keeps only the functions that are called.
void main()
{
    put_word(begin_record(0, 0), 0, 0);
}
