// What the fuzz targets share. They state what must hold with assert, which is always on here.
#pragma once

#undef NDEBUG
#include <assert.h>
#include <stdint.h>

#include "proto/error.h"
#include "proto/text.h"

// libFuzzer calls the first three, of which a target needs only the first, and provides the last.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerInitialize(int *count, char ***arguments);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

// Follows the declaration of a function that is called in place of one of Kiln's. The target's
// REPLACES in CMakeLists.txt must have the name too.
#define REPLACES(function) __asm__("__wrap_" #function)

// A number below `bound`, from a sequence that the first value of `*state` decides.
static inline uint32_t fuzz_pick(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) % bound);
}

// A call returns the status that it recorded, and a failure says why.
static inline void fuzz_check_status(enum status status, const struct error *error)
{
    assert(status == error->status && status < STATUSES);
    assert(status == STATUS_OK || strlen(error->message) > 0);
}
