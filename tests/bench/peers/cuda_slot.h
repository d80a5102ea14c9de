// One depth job in CUDA C: its kernel, its memory, and each way to launch it and learn of its end.
#pragma once

#include <cudaTypedefs.h>

#include "cuda_common.h"

constexpr unsigned threads = 256;
constexpr unsigned group_pixels = 4 * threads;
constexpr float offset = 10;

enum class Launch {
    mapped,     // a kernel that works on pinned memory in place
    overlapped, // the same, but free to start before the one ahead of it in its stream has ended
    graph,      // the same, as a graph of one kernel
    copies,     // an upload, a kernel and a download
};

enum class Signal {
    flag,  // the kernel sets a flag in mapped memory
    write, // the stream sets it
    event,
    query, // of the stream, which must hold just that job
};

struct Mode {
    Launch launch;
    size_t streams; // the slots take them in turn
    Signal signal;
};

// The same algorithm as depth.comp. The last group to finish sets `flag`, if there is one.
static __global__ void depth(const float4 *depths, float4 *positions, unsigned width,
                             unsigned *finished_groups, volatile unsigned *flag)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    __shared__ float4 tile[3 * threads];
    unsigned thread = threadIdx.x;
    unsigned vector = blockIdx.x * threads + thread;
    float x = 4 * vector % width;
    float y = 4 * vector / width;
    float4 d = __ldcv(depths + vector); // an overlapped launch may find old depths in its cache
    tile[3 * thread] = make_float4(x, y, d.x * offset, x + 1);
    tile[3 * thread + 1] = make_float4(y, d.y * offset, x + 2, y);
    tile[3 * thread + 2] = make_float4(d.z * offset, x + 3, y, d.w * offset);
    __syncthreads();
    for (unsigned i = thread; i < 3 * threads; i += threads) {
        positions[3 * threads * blockIdx.x + i] = tile[i];
    }
    if (!flag) {
        return;
    }
    __syncthreads(); // so that one thread's fence covers the stores of all
    if (thread == 0) {
        __threadfence_system();
        if (gridDim.x == 1) {
            *flag = 1;
        } else if (atomicInc(finished_groups, gridDim.x - 1) == gridDim.x - 1) {
            __threadfence_system();
            *flag = 1;
        }
    }
}

// The runtime has no call for this, and looking it up saves linking to the driver.
static void set_flag_from_stream(cudaStream_t stream, unsigned *flag)
{
    static void *write;
    if (!write) {
        require(cudaGetDriverEntryPointByVersion("cuStreamWriteValue32", &write, 12000,
                                                 cudaEnableDefault));
    }
    if (!write || ((PFN_cuStreamWriteValue32_v11070)write)(stream, (CUdeviceptr)flag, 1, 0)) {
        errx(1, "CUDA: cuStreamWriteValue32 failed");
    }
}

// One job's memory, and the ways to run it. Host and device share addresses.
struct Slot {
    unsigned width;
    size_t pixels;
    float *depths, *positions;
    unsigned *flag, *finished_groups;
    float *staged = nullptr; // on the device: depths, then positions
    cudaStream_t own_stream, stream = nullptr;
    cudaEvent_t event;
    cudaGraphExec_t graph = nullptr;
    size_t first_stamp = 0;
    double submitted = 0;
    bool needs_audit = false;

    Slot(unsigned columns, size_t count) : width(columns), pixels(count)
    {
        require(cudaHostAlloc(&depths, (4 * pixels + 1) * sizeof(float), cudaHostAllocMapped));
        positions = depths + pixels;
        flag = (unsigned *)(positions + 3 * pixels);
        std::fill_n(depths, 4 * pixels, -1.0F);
        require(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking));
        require(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
        require(cudaMalloc(&finished_groups, sizeof *finished_groups));
        require(cudaMemsetAsync(finished_groups, 0, sizeof *finished_groups, own_stream));
    }

    Slot(const Slot &) = delete;

    ~Slot()
    {
        drop_graph();
        cudaEventDestroy(event);
        cudaStreamDestroy(own_stream);
        cudaFree(staged);
        cudaFree(finished_groups);
        cudaFreeHost(depths);
    }

    void drop_graph()
    {
        if (graph) {
            require(cudaGraphExecDestroy(graph));
            graph = nullptr;
        }
    }

    void launch(const Mode &mode, const float *from, float *to) const
    {
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        cudaLaunchConfig_t config = {};
        config.gridDim = dim3(pixels / group_pixels);
        config.blockDim = dim3(threads);
        config.stream = stream;
        config.attrs = &overlap;
        config.numAttrs = mode.launch == Launch::overlapped;
        require(cudaLaunchKernelEx(&config, depth, (const float4 *)from, (float4 *)to, width,
                                   finished_groups, mode.signal == Signal::flag ? flag : nullptr));
    }

    void prepare(const Mode &mode, cudaStream_t chosen)
    {
        stream = chosen;
        drop_graph();
        if (mode.launch == Launch::graph) {
            cudaGraph_t captured;
            require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
            launch(mode, depths, positions);
            require(cudaStreamEndCapture(stream, &captured));
            require(cudaGraphInstantiate(&graph, captured, 0));
            require(cudaGraphDestroy(captured));
        } else if (mode.launch == Launch::copies && !staged) {
            require(cudaMalloc(&staged, 4 * pixels * sizeof(float)));
        }
    }

    void submit(const Mode &mode)
    {
        __atomic_store_n(flag, 0, __ATOMIC_RELEASE);
        submitted = now();
        if (mode.launch == Launch::graph) {
            require(cudaGraphLaunch(graph, stream));
        } else if (mode.launch == Launch::copies) {
            size_t size = pixels * sizeof(float);
            float *result = staged + pixels;
            require(cudaMemcpyAsync(staged, depths, size, cudaMemcpyHostToDevice, stream));
            launch(mode, staged, result);
            require(cudaMemcpyAsync(positions, result, 3 * size, cudaMemcpyDeviceToHost, stream));
        } else {
            launch(mode, depths, positions);
        }
        if (mode.signal == Signal::write) {
            set_flag_from_stream(stream, flag);
        } else if (mode.signal == Signal::event) {
            require(cudaEventRecord(event, stream));
        }
    }

    bool is_done(const Mode &mode) const
    {
        if (mode.signal == Signal::flag || mode.signal == Signal::write) {
            return __atomic_load_n(flag, __ATOMIC_ACQUIRE);
        }
        cudaError_t status =
            mode.signal == Signal::event ? cudaEventQuery(event) : cudaStreamQuery(stream);
        if (status != cudaErrorNotReady) {
            require(status);
        }
        return status == cudaSuccess;
    }

    void await(const Mode &mode) const
    {
        await_job(stream, [&] { return is_done(mode); });
    }

    bool is_right(size_t from, size_t count) const
    {
        unsigned x = from % width;
        unsigned y = from / width;
        for (size_t i = from; i < from + count; i++) {
            const float *position = positions + 3 * i;
            if (position[0] != x || position[1] != y || position[2] != depths[i] * offset) {
                return false;
            }
            if (++x == width) {
                x = 0;
                y++;
            }
        }
        return true;
    }
};
