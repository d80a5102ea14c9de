// Gives a cell to every key in an array of boxes: to all of them, or to none if they do not fit.
//
// The keys have an order, by item and then within the box. A new entry keeps the earliest place at
// which its key appears, and a scan over the items numbers the new cells in that order. So a cell's
// index does not depend on the order in which threads run.
#version 450
#extension GL_GOOGLE_include_directive : require

#define INDEX_ACCESS
#include "sparse.glsl"
#include "sparse_claim.glsl"

const uint BEGIN = 0, CLAIM = 1, COUNT = 2, NUMBER = 3, END = 4;

layout(local_size_x = THREADS) in;
layout(constant_id = 0) const uint PASS = BEGIN;

layout(binding = 2) readonly buffer Boxes
{
    Box boxes[];
};
layout(binding = 3) buffer Counts
{
    uint counts[]; // of the new cells that each item was first to want
};
layout(binding = 4) readonly buffer Ends
{
    uint ends[]; // their inclusive scan
};

layout(push_constant) uniform Push
{
    Header wanted; // its count and additions are unused
    uint item_count;
    uint most_cells; // in one box
};

// An entry's value until it has a cell. An earlier place is larger, and a final value larger still.
uint bid(uint item, uint number)
{
    return FINAL - 1 - (item * most_cells + number);
}

bool fits()
{
    return state.overflowed == 0 && ends[item_count - 1] <= wanted.capacity - state.old_count;
}

void begin()
{
    bool differs = header.kind != 0 &&
                   (header.cell_size != wanted.cell_size || header.truncation != wanted.truncation);
    uint refused = !is_grid(header, wanted.kind, wanted.capacity) ? OTHER_CONTENTS
                   : differs                                      ? OTHER_SETTINGS
                                                                  : NO_FAULT;
    state = State(uint[](0, 0, 0, 0, 0, 0, 0), refused, 0, header.count, 0, 0);
}

void claim(uint item)
{
    Box box = boxes[item];
    for (uint i = 0; i < cell_count(box); i++) {
        uint entry = claim_entry(cell_in(box, i), wanted.capacity);
        if (entry == NO_CELL) {
            return;
        }
        atomicMax(entries[entry].value, bid(item, i));
    }
}

uint count_new(uint item)
{
    Box box = boxes[item];
    uint count = 0;
    for (uint i = 0; i < cell_count(box); i++) {
        uint entry = find_entry(cell_in(box, i), wanted.capacity);
        count += uint(entry != NO_CELL && entries[entry].value == bid(item, i));
    }
    return count;
}

void number(uint item)
{
    Box box = boxes[item];
    uint index = state.old_count + ends[item] - counts[item];
    for (uint i = 0; i < cell_count(box); i++) {
        ivec3 cell = cell_in(box, i);
        uint entry = find_entry(cell, wanted.capacity);
        if (entry != NO_CELL &&
            atomicCompSwap(entries[entry].value, bid(item, i), FINAL | index) == bid(item, i)) {
            set_cell(index++, cell);
        }
    }
}

void end()
{
    uint fault = state.refused != NO_FAULT ? state.refused : fits() ? NO_FAULT : FULL;
    // No older key's probes pass through a new entry, so the new ones can simply be freed.
    for_each_item (i, fault == FULL ? 2 * wanted.capacity : 0) {
        if (entries[wanted.capacity + i].value < FINAL) {
            entries[wanted.capacity + i] = Entry(uint[](0, 0, 0), 0);
        }
    }
    if (gl_GlobalInvocationID.x != 0) {
        return;
    }
    state.faults[fault] = 1;
    state.accepted = uint(fault == NO_FAULT);
    if (fault == NO_FAULT) {
        header = Header(wanted.kind, wanted.capacity, state.old_count + ends[item_count - 1],
                        header.additions + 1, wanted.cell_size, wanted.truncation,
                        header.attributes | wanted.attributes);
    }
}

void main()
{
    if (PASS == BEGIN) {
        if (gl_GlobalInvocationID.x == 0) {
            begin();
        }
        return;
    }
    if (PASS == END) {
        end();
        return;
    }
    bool goes_on = state.refused == NO_FAULT && (PASS == CLAIM || state.overflowed == 0);
    for_each_item (item, item_count) {
        if (PASS == COUNT) {
            counts[item] = goes_on ? count_new(item) : 0;
        } else if (PASS == CLAIM && goes_on) {
            claim(item);
        } else if (PASS == NUMBER && counts[item] > 0 && fits()) {
            number(item);
        }
    }
}
