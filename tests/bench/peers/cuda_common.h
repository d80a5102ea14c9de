// What the CUDA C peers of the small jobs share. A failure ends the process with a message.
#pragma once

#include <err.h>
#include <sched.h>

#include <algorithm>
#include <chrono>

constexpr double spin_seconds = 30e-6; // then it yields, for when clients outnumber the cores
constexpr double patience_seconds = 10;

static void require(cudaError_t status)
{
    if (status != cudaSuccess) {
        errx(1, "CUDA: %s", cudaGetErrorString(status));
    }
}

static double now()
{
    using namespace std::chrono;
    return duration<double>(steady_clock::now().time_since_epoch()).count();
}

static const char *is_under_mps()
{
    int enabled;
    require(cudaDeviceGetAttribute(&enabled, cudaDevAttrMpsEnabled, 0));
    return enabled ? "true" : "false";
}

template <typename Test> static void await_job(cudaStream_t stream, Test is_done)
{
    for (double start = now(); !is_done();) {
        double waited = now() - start;
        if (waited > patience_seconds) {
            errx(1, "a job did not end: %s", cudaGetErrorString(cudaStreamQuery(stream)));
        }
        if (waited > spin_seconds) {
            sched_yield();
        }
    }
}
