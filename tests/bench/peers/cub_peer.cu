// The CUB peer: times its sum, scan and sort on resident random data, as workers.py asks it to.
// The inputs, the timing and the checks are those of suite_primitives.py.
#include <err.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <iostream>
#include <string>
#include <vector>

constexpr int rounds = 5;
constexpr int trial_runs = 4;
constexpr int largest_term = 63;

static void require(cudaError_t status)
{
    if (status != cudaSuccess) {
        errx(1, "CUDA: %s", cudaGetErrorString(status));
    }
}

template <typename Element> struct Resident {
    size_t count;
    Element *data = nullptr;

    explicit Resident(size_t elements) : count(elements)
    {
        require(cudaMalloc(&data, count * sizeof(Element)));
        require(cudaMemset(data, 0xff, count * sizeof(Element)));
    }

    explicit Resident(const std::vector<Element> &host) : Resident(host.size())
    {
        require(cudaMemcpy(data, host.data(), count * sizeof(Element), cudaMemcpyHostToDevice));
    }

    Resident(const Resident &) = delete;

    ~Resident()
    {
        cudaFree(data);
    }

    std::vector<Element> fetch() const
    {
        std::vector<Element> host(count);
        require(cudaMemcpy(host.data(), data, count * sizeof(Element), cudaMemcpyDeviceToHost));
        return host;
    }
};

struct Outcome {
    double seconds; // for one run
    bool right;
};

// Serves both as random numbers and as a hash.
static uint64_t scramble(uint64_t value)
{
    for (int turn = 0; turn < 3; turn++) {
        value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
        value ^= value >> 32;
    }
    return value;
}

// `call` takes CUB's first two arguments: the temporary storage and its size.
template <typename Call> static double seconds_per_run(double seconds, Call call)
{
    size_t size = 0;
    require(call(nullptr, size));
    Resident<char> storage(size);
    auto time_round = [&](int runs) {
        auto start = std::chrono::steady_clock::now();
        for (int run = 0; run < runs; run++) {
            require(call(storage.data, size));
        }
        require(cudaDeviceSynchronize());
        std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
        return elapsed.count() / runs;
    };
    time_round(1);
    int runs = std::max(1, static_cast<int>(seconds / (rounds + 1) / time_round(trial_runs)));
    time_round(runs);
    std::vector<double> times(rounds);
    std::generate(times.begin(), times.end(), [&] { return time_round(runs); });
    std::sort(times.begin(), times.end());
    return times[rounds / 2];
}

static std::vector<float> random_terms(int count)
{
    std::vector<float> terms(count);
    for (int i = 0; i < count; i++) {
        terms[i] = static_cast<int>(scramble(i) % (2 * largest_term + 1)) - largest_term;
    }
    return terms;
}

static Outcome measure_sum(int count, double seconds)
{
    std::vector<float> terms = random_terms(count);
    Resident<float> input(terms), output(1);
    double time = seconds_per_run(seconds, [&](void *storage, size_t &size) {
        return cub::DeviceReduce::Sum(storage, size, input.data, output.data, count);
    });
    double total = 0;
    for (float term : terms) {
        total += term;
    }
    return {time, output.fetch()[0] == total};
}

static Outcome measure_scan(int count, double seconds)
{
    std::vector<float> terms = random_terms(count);
    Resident<float> input(terms), output(terms.size());
    double time = seconds_per_run(seconds, [&](void *storage, size_t &size) {
        return cub::DeviceScan::InclusiveSum(storage, size, input.data, output.data, count);
    });
    std::vector<float> sums = output.fetch();
    double total = 0;
    bool right = true;
    for (int i = 0; i < count; i++) {
        total += terms[i];
        right &= sums[i] == total;
    }
    return {time, right};
}

// The same for any order of the same keys.
static uint64_t fingerprint(const std::vector<uint32_t> &keys)
{
    uint64_t total = 0;
    for (uint32_t key : keys) {
        total += scramble(key);
    }
    return total;
}

static Outcome measure_sort(int count, double seconds)
{
    std::vector<uint32_t> keys(count);
    for (int i = 0; i < count; i++) {
        keys[i] = static_cast<uint32_t>(scramble(i));
    }
    Resident<uint32_t> input(keys), output(keys.size());
    double time = seconds_per_run(seconds, [&](void *storage, size_t &size) {
        return cub::DeviceRadixSort::SortKeys(storage, size, input.data, output.data, count);
    });
    std::vector<uint32_t> got = output.fetch();
    return {time, std::is_sorted(got.begin(), got.end()) && fingerprint(got) == fingerprint(keys)};
}

static void answer(const std::string &work, int count, double seconds)
{
    int devices;
    if (cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
        printf("{\"absent\": \"%s\"}\n", cudaGetErrorName(status));
        return;
    }
    auto measure = work == "sum"    ? measure_sum
                   : work == "scan" ? measure_scan
                   : work == "sort" ? measure_sort
                                    : nullptr;
    if (!measure || count < 1) {
        errx(1, "a request is sum, scan or sort, then COUNT and SECONDS");
    }
    Outcome outcome = measure(count, seconds);
    printf("{\"seconds\": %g, \"right\": %s}\n", outcome.seconds, outcome.right ? "true" : "false");
}

int main()
{
    setlinebuf(stdout);
    std::string work, go;
    int count;
    double seconds;
    while (std::cin >> work >> count >> seconds) {
        puts("ready");
        if (std::cin >> go) {
            answer(work, count, seconds);
        }
    }
    return 0;
}
