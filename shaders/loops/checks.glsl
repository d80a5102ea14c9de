// What a kernel calls so that it can be stopped. server/compile/loops links these functions into
// it, and zeroes the variables. They change nothing that the kernel computes until the engine asks
// it to stop, and its job has then failed.
#version 450
#extension GL_KHR_memory_scope_semantics : require
#include "server/compile/loops/status.h"

layout(binding = 0) restrict buffer Status
{
    uint status[LOOP_STATUS_WORDS];
};

#define RELAXED gl_StorageSemanticsNone, gl_SemanticsRelaxed

// Groups whose ids add up to less do not wait for the request at their start, which would delay
// every small dispatch by a trip to memory. They are few, and heed it at their first check instead.
layout(constant_id = 1) const uint FIRST_CHECKED_GROUP = 0;

// One group in this many starts by reading the request past the caches. If all did, a dispatch of
// short groups would queue up for that one word.
const uint POLLING_GROUPS = 64;

// A thread stops waiting for its group after this many checks with no barrier between them.
const uint PATIENCE = 64;

bool stopped;
uint first_request; // as it was at the start, until the first poll
uint work;          // since the request was last read
uint longest;       // as LOOP_LONGEST

void set_status(const uint word, const uint value)
{
    atomicStore(status[word], value, gl_ScopeDevice, RELAXED);
}

uint poll_request()
{
    return atomicLoad(status[LOOP_REQUEST], gl_ScopeDevice, RELAXED);
}

void obey(const uint request)
{
    if (request != 0) {
        set_status(LOOP_RUNNING, 1);
        stopped = request == LOOP_REQUEST_STOP;
        if (stopped) {
            // This refreshes the cache from which later groups on this core read the request.
            set_status(LOOP_REQUEST, request);
        }
    }
}

uint rank(const uint loop, const uint turns)
{
    return min(turns, ~0u >> LOOP_NUMBER_BITS) << LOOP_NUMBER_BITS | loop;
}

// ---- For a thread alone

bool may_start()
{
    uint group = gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z;
    first_request = status[LOOP_REQUEST];
    if (group >= FIRST_CHECKED_GROUP) {
        if (group % POLLING_GROUPS == POLLING_GROUPS - 1) {
            first_request = poll_request();
        }
        obey(first_request);
    }
    return !stopped;
}

// Called after a turn of a loop. `period` is a power of two, and that many turns do `cost` work.
bool must_leave(const uint loop, const uint turns, const uint period, const uint cost)
{
    bool leaves = false;
    if ((turns & period - 1) == 0) {
        work += cost;
        if (work >= LOOP_POLL_WORK || first_request != 0) {
            obey(poll_request());
            if (stopped) {
                atomicMax(status[LOOP_LONGEST], rank(loop, turns));
                leaves = true;
            } else {
                work = 0;
                first_request = 0;
            }
        }
    }
    return leaves;
}

// ---- For a group, whose threads must all reach the same barriers
//
// A thread that is stopped proposes that the group leaves after the next barrier, which shows that
// proposal to the others. So all the threads come to one decision, with no barrier added to a loop.

shared uint proposal; // the complement of the lowest count of barriers proposed, or 0
uint barriers;        // that this thread has passed
uint proposed;
uint repeats; // of this thread's proposal

void count_barrier()
{
    barriers++;
}

void propose()
{
    repeats = proposed == barriers + 1 ? repeats + 1 : 0;
    proposed = barriers + 1;
    atomicMax(proposal, ~proposed);
}

bool is_agreed()
{
    uint lowest = atomicLoad(proposal, gl_ScopeWorkgroup, RELAXED);
    return lowest != 0 && ~lowest <= barriers;
}

bool group_may_start()
{
    if (!may_start()) {
        propose();
    }
    barrier();
    count_barrier();
    return !is_agreed();
}

bool group_must_leave(const uint loop, const uint turns, const uint period, const uint cost)
{
    bool leaves = false;
    if ((turns & period - 1) == 0) {
        if (must_leave(loop, turns, period, cost)) {
            propose();
        }
        leaves = is_agreed() || repeats >= PATIENCE;
    }
    return leaves;
}

// ---- For a driver that ends long loops by itself
//
// Lavapipe gives a thread a budget of turns for all its loops. Once that is spent, every loop ends
// after one turn, which a last loop of several turns reveals.

void count_turn(const uint loop, const uint turns)
{
    longest = max(longest, turns << LOOP_NUMBER_BITS | loop);
}

void detect_cut()
{
    uint request = poll_request();
    uint wanted = 3 + request; // not a constant, so that the loop is not unrolled
    uint turns = 0;
    while (turns < wanted) {
        turns++;
    }
    if (turns != wanted) {
        set_status(LOOP_CUT, 1);
        request = LOOP_REQUEST_STOP;
    }
    obey(request);
    if (stopped) {
        atomicMax(status[LOOP_LONGEST], longest);
    }
}

// ---- The new entry point is one of these

void call_kernel() // the compiler adds the call
{
}

void run_thread()
{
    if (may_start()) {
        call_kernel();
    }
}

void run_group()
{
    if (group_may_start()) {
        call_kernel();
    }
}

// Never run: glslang keeps only the functions that are called.
void main()
{
    run_thread();
    run_group();
    group_must_leave(0, 0, 0, 0);
    count_turn(0, 0);
    detect_cut();
}
