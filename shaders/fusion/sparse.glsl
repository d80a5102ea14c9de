// A sparse grid: a hash table from a cell's coordinates to its index. Cells are numbered densely,
// in the order in which they first appeared, and their contents lie in other bindings by that
// index.
//
// Whoever includes this defines INDEX_ACCESS.

const uint THREADS = 256;

// The table is at most half full, so with linear probing no run of entries comes near this length.
const uint MAX_PROBES = 512;

// Float32 coordinates are too coarse for cells that lie farther out than this.
const float MAX_CELL = 8388608;

const uint NO_CELL = 0xffffffffu;
const uint FINAL = 0x80000000u; // marks an entry's value as a cell's index

const uint NO_FAULT = 0, FULL = 1, NO_ROOM = 2, CROWDED = 3, TOO_FAR = 4, OTHER_SETTINGS = 5,
           OTHER_CONTENTS = 6, FAULTS = 7;

// No word of a key is 0, which marks a word that is still free.
struct Entry {
    uint key[3];
    uint value;
};

// All zero in a new grid.
struct Header {
    uint kind;
    uint capacity;
    uint count;
    uint additions;
    float cell_size;
    float truncation;
    uint attributes;
};

// A block of cells that one item of an insertion wants.
struct Box {
    ivec3 low;
    uint extent; // a byte for each axis, or 0 for no cells
};

// What the passes of one step tell each other. No pass reads a member that it writes, except with
// an atomic.
struct State {
    uint faults[FAULTS]; // the step's outcome: any but the first that is set fails the job
    uint refused;        // a fault that is known before the table changes
    uint overflowed;     // a key found no entry
    uint old_count;
    uint accepted; // every key has its cell
    uint listed;
};

layout(binding = 0) INDEX_ACCESS buffer Index
{
    Header header;
    layout(offset = 256) Entry entries[]; // `capacity` keys by index, then a table of twice as many
};

// Deals `count` items out to a dispatch of any size.
#define for_each_item(item, count)                                                                 \
    for (uint item = gl_GlobalInvocationID.x; item < (count); item += gl_NumWorkGroups.x * THREADS)

// Likewise, with a whole group for each.
#define for_each_group_item(item, count)                                                           \
    for (uint item = gl_WorkGroupID.x; item < (count); item += gl_NumWorkGroups.x)

// Finiteness goes by the bits, as a compiler may assume that no float is infinite or NaN.
bool is_finite(vec3 vector)
{
    return all(lessThan(floatBitsToUint(vector) & 0x7fffffff, uvec3(0x7f800000)));
}

uvec3 key_of(ivec3 cell)
{
    return uvec3(cell) ^ 0x80000000u;
}

uvec3 key_at(uint entry)
{
    return uvec3(entries[entry].key[0], entries[entry].key[1], entries[entry].key[2]);
}

ivec3 cell_at(uint index)
{
    return ivec3(key_at(index) ^ 0x80000000u);
}

uint first_entry(uvec3 key, uint capacity)
{
    uint hash = 0;
    for (uint axis = 0; axis < 3; axis++) {
        hash = (hash ^ key[axis]) * 0x9e3779b1u;
        hash ^= hash >> 15;
    }
    hash *= 0x85ebca6bu;
    return capacity + (hash ^ hash >> 13) % (2 * capacity);
}

uint next_entry(uint entry, uint capacity)
{
    return entry + 1 < 3 * capacity ? entry + 1 : capacity;
}

// Returns NO_CELL if the key has no entry. No key may be added meanwhile.
uint find_entry(ivec3 cell, uint capacity)
{
    uvec3 key = key_of(cell);
    uint entry = first_entry(key, capacity);
    for (uint i = 0; i < MAX_PROBES; i++) {
        uvec3 found = key_at(entry);
        if (found == key) {
            return entry;
        }
        if (found.x == 0) {
            break;
        }
        entry = next_entry(entry, capacity);
    }
    return NO_CELL;
}

// Returns a cell's index, which is below the header's count whatever the table holds, or NO_CELL.
uint find_cell(ivec3 cell)
{
    uint entry = find_entry(cell, header.capacity);
    uint index = entry == NO_CELL ? NO_CELL : entries[entry].value ^ FINAL;
    return index < header.count ? index : NO_CELL;
}

// Whether a grid is new, or was filled as this kind and at this capacity.
bool is_grid(Header given, uint kind, uint capacity)
{
    return given.kind == 0
               ? given.count == 0
               : given.kind == kind && given.capacity == capacity && given.count <= capacity;
}

Box box_between(ivec3 low, ivec3 high)
{
    uvec3 extent = uvec3(high - low + 1);
    return Box(low, extent.x | extent.y << 8 | extent.z << 16);
}

uvec3 extent_of(Box box)
{
    return uvec3(box.extent) >> uvec3(0, 8, 16) & 0xff;
}

uint cell_count(Box box)
{
    uvec3 extent = extent_of(box);
    return extent.x * extent.y * extent.z;
}

ivec3 cell_in(Box box, uint number)
{
    uvec3 extent = extent_of(box);
    return box.low +
           ivec3(uvec3(number, number / extent.x, number / (extent.x * extent.y)) % extent);
}
