// Keeps a reserve of file descriptors, so that clients cannot take those that the engine needs.
#pragma once

#include <stdint.h>
#include <sys/resource.h>

// For the engine's own files, and for compilers' sockets.
enum {
    DESCRIPTORS_RESERVED = 48
};

// How many more may be opened after this new one before the reserve is touched; below 0 if it is.
// The kernel gives out the lowest free number, so all below a new one are in use.
static inline int64_t descriptors_left_after(int descriptor)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    return (int64_t)(files.rlim_cur < INT32_MAX ? files.rlim_cur : INT32_MAX) -
           DESCRIPTORS_RESERVED - descriptor - 1;
}
