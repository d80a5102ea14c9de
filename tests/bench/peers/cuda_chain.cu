// The CUDA C peer of kiln_chain.c. A request is KERNELS IN_FLIGHT SECONDS LAUNCH ORDER STREAMS.
//
// LAUNCH is `direct` or `graph`. ORDER is `serial`, or `overlapped` for a programmatic dependent
// launch. A frame's last kernel sets a flag in mapped memory, which is the quickest way to tell.
#include <deque>
#include <iostream>
#include <random>
#include <string>

#include "../programs/chain.h"
#include "cuda_common.h"

constexpr double warm_up_seconds = 0.1;

static __global__ void step(uint4 *state, unsigned term, bool follows, volatile unsigned *flag)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
    if (follows) {
        cudaGridDependencySynchronize();
    }
#endif
    const unsigned by = CHAIN_MULTIPLIER;
    uint4 old = __ldcg(state + threadIdx.x);
    state[threadIdx.x] =
        make_uint4(old.x * by + term, old.y * by + term, old.z * by + term, old.w * by + term);
    if (flag) {
        __syncthreads();
        if (threadIdx.x == 0) {
            __threadfence();
            *flag = 1;
        }
    }
}

struct Request {
    unsigned kernels;
    size_t in_flight, streams;
    double seconds;
    std::string launch, order;
};

struct Chain {
    const Request &request;
    uint32_t start[CHAIN_WORDS];
    uint4 *state;
    unsigned *flag;
    cudaStream_t own_stream, stream = nullptr;
    cudaGraphExec_t graph = nullptr;
    uint64_t frames = 0;

    Chain(const Request &asked, std::mt19937 &random) : request(asked)
    {
        std::generate_n(start, (size_t)CHAIN_WORDS, std::ref(random));
        require(cudaMalloc(&state, sizeof start));
        require(cudaMemcpy(state, start, sizeof start, cudaMemcpyHostToDevice));
        require(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
        require(cudaStreamCreateWithFlags(&own_stream, cudaStreamNonBlocking));
    }

    ~Chain()
    {
        if (graph) {
            cudaGraphExecDestroy(graph);
        }
        cudaStreamDestroy(own_stream);
        cudaFreeHost(flag);
        cudaFree(state);
    }

    void launch() const
    {
        cudaLaunchAttribute overlap = {};
        overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap.val.programmaticStreamSerializationAllowed = 1;
        cudaLaunchConfig_t config = {dim3(1),  dim3(CHAIN_WORDS / 4),        0, stream,
                                     &overlap, request.order == "overlapped"};
        for (unsigned i = 0; i < request.kernels; i++) {
            require(cudaLaunchKernelEx(&config, step, state, chain_term(i), i > 0,
                                       i + 1 == request.kernels ? flag : nullptr));
        }
    }

    void prepare(cudaStream_t chosen)
    {
        stream = chosen;
        if (request.launch == "graph") {
            cudaGraph_t captured;
            require(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
            launch();
            require(cudaStreamEndCapture(stream, &captured));
            require(cudaGraphInstantiate(&graph, captured, 0));
            require(cudaGraphDestroy(captured));
        }
    }

    void submit()
    {
        __atomic_store_n(flag, 0, __ATOMIC_RELEASE);
        frames++;
        if (graph) {
            require(cudaGraphLaunch(graph, stream));
        } else {
            launch();
        }
    }

    void await() const
    {
        await_job(stream, [this] { return __atomic_load_n(flag, __ATOMIC_ACQUIRE); });
    }

    size_t count_wrong() const
    {
        uint32_t end[CHAIN_WORDS];
        require(cudaMemcpy(end, state, sizeof end, cudaMemcpyDeviceToHost));
        return chain_count_wrong(start, end, request.kernels, frames);
    }
};

// Returns the number of frames.
static size_t run(std::deque<Chain> &chains, double seconds)
{
    size_t frames = chains.size();
    for (Chain &chain : chains) {
        chain.submit();
    }
    for (double end = now() + seconds; now() < end; frames += chains.size()) {
        for (Chain &chain : chains) {
            chain.await();
            chain.submit();
        }
    }
    require(cudaDeviceSynchronize());
    return frames;
}

int main()
{
    setlinebuf(stdout);
    std::mt19937 random(std::random_device{}());
    Request request;
    std::string go;
    while (std::cin >> request.kernels >> request.in_flight >> request.seconds >> request.launch >>
           request.order >> request.streams) {
        if (!request.kernels || !request.streams) {
            errx(1, "expected no zero");
        }
        std::deque<Chain> chains;
        for (size_t i = 0; i < request.in_flight; i++) {
            chains.emplace_back(request, random);
            chains[i].prepare(chains[i % request.streams].own_stream);
        }
        require(cudaDeviceSynchronize());
        run(chains, std::min(warm_up_seconds, request.seconds / 3));
        puts("ready");
        if (std::cin >> go) {
            double start = now();
            size_t frames = run(chains, request.seconds);
            double elapsed = now() - start;
            size_t wrong = 0;
            for (const Chain &chain : chains) {
                wrong += chain.count_wrong();
            }
            printf("{\"jobs\": %zu, \"seconds\": %f, \"wrong\": %zu, \"mps\": %s}\n", frames,
                   elapsed, wrong, is_under_mps());
        }
    }
    return 0;
}
