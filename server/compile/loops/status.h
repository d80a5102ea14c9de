// The words through which the engine and a kernel's loop checks talk. Both C and GLSL include this.
//
// A job has one set for each of its kernels that has checks. They all start at zero.
#ifndef KILN_LOOP_STATUS_H
#define KILN_LOOP_STATUS_H

#define LOOP_REQUEST 0 // from the engine: one of the two requests below
#define LOOP_RUNNING 1 // set by a thread that sees a request
#define LOOP_LONGEST 2 // of the loops that were ended, the longest: its turns, then its number
#define LOOP_CUT 3     // set by a thread whose loops the driver has ended
#define LOOP_STATUS_WORDS 4

#define LOOP_REQUEST_REPORT 1
#define LOOP_REQUEST_STOP 2

// Loops are numbered from 1. Those past the highest number all get 0.
#define LOOP_NUMBER_BITS 12
#define LOOP_HIGHEST_NUMBER ((1U << LOOP_NUMBER_BITS) - 1)

// Work is counted in SPIR-V instructions. A thread does about this much between two checks, which
// cost a few instructions, and between two reads of the request, which go to memory. Larger values
// make the checks cheaper, and a kernel slower to stop.
#define LOOP_CHECK_WORK (1U << 16)
#define LOOP_POLL_WORK (1U << 23)

#endif
