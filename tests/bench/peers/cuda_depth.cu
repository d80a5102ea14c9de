// The CUDA C peer: keeps depth jobs in flight in a context of its own, as workers.py asks it to.
// Its slots, stamps and audits are those of client/cli/bench/load.c.
//
// A request is WIDTH HEIGHT IN_FLIGHT SECONDS LAUNCH STREAMS SIGNAL. With the argument `once` it
// times a new process's first job instead.
//
// One job is one launch. Merging several jobs into a launch, or feeding a resident kernel that
// polls for them, is not the same work as running each job that a program submits, and is left out.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <iostream>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "cuda_slot.h"

constexpr unsigned levels = 1 << 16; // of depth: few enough that a product with offset is exact
constexpr size_t stamps = 8;
constexpr size_t audit_slices = 64;
constexpr size_t least_slice_pixels = 1024;
constexpr double most_warm_up_seconds = 0.2;

struct Load {
    unsigned width;
    size_t pixels, in_flight;
    Mode mode = {};
    uint64_t random = std::random_device()();
    std::deque<Slot> slots; // one more than are in flight
    std::deque<Slot *> pending;
    std::vector<Slot *> idle;
    Slot *audited = nullptr;
    size_t audited_pixels = 0, verified_whole = 0, wrong = 0;
    std::vector<float> latencies;

    Load(unsigned columns, size_t count, size_t jobs)
        : width(columns), pixels(count), in_flight(jobs)
    {
        while (slots.size() <= in_flight) {
            idle.push_back(&slots.emplace_back(width, pixels));
            change_depths(slots.back(), 0, pixels, 1);
        }
    }

    uint32_t next_random()
    {
        random = random * 6364136223846793005U + 1442695040888963407U;
        return random >> 32;
    }

    void change_depths(Slot &slot, size_t from, size_t to, size_t step)
    {
        for (size_t i = from; i < to; i += step) {
            float changed;
            do {
                changed = (float)(1 + next_random() % levels) / levels;
            } while (changed == slot.depths[i]);
            slot.depths[i] = changed;
        }
    }

    void prepare(const Mode &chosen)
    {
        mode = chosen;
        verified_whole = wrong = 0;
        require(cudaDeviceSynchronize());
        for (size_t i = 0; i < slots.size(); i++) {
            slots[i].prepare(mode, slots[i % mode.streams].own_stream);
        }
    }

    void submit()
    {
        Slot *slot = idle.back();
        idle.pop_back();
        slot->first_stamp = next_random() % (pixels / stamps);
        change_depths(*slot, slot->first_stamp, pixels, pixels / stamps);
        slot->submit(mode);
        pending.push_back(slot);
    }

    void audit_slice()
    {
        size_t count =
            std::min(pixels - audited_pixels, std::max(pixels / audit_slices, least_slice_pixels));
        wrong += !audited->is_right(audited_pixels, count);
        change_depths(*audited, audited_pixels, audited_pixels + count, 1);
        audited_pixels += count;
        if (audited_pixels == pixels) {
            verified_whole++;
            audited->needs_audit = false;
            idle.push_back(audited);
            audited = nullptr;
            audited_pixels = 0;
        }
    }

    // Waits for the oldest job and checks it. Returns when it ended.
    double complete()
    {
        Slot *slot = pending.front();
        pending.pop_front();
        if (!slot->is_done(mode)) {
            if (audited) {
                audit_slice();
            }
            slot->await(mode);
        }
        double ended = now();
        latencies.push_back(ended - slot->submitted);
        for (size_t i = slot->first_stamp; i < pixels; i += pixels / stamps) {
            wrong += !slot->is_right(i, 1);
        }
        slot->needs_audit = true;
        if (audited) {
            idle.push_back(slot);
        } else {
            audited = slot;
        }
        return ended;
    }

    // Returns the seconds that it took.
    double run(double seconds)
    {
        latencies.clear();
        double start = now();
        double ended = start;
        do {
            while (pending.size() < in_flight && ended - start <= seconds) {
                submit();
            }
            ended = complete();
        } while (!pending.empty() || ended - start <= seconds);
        return ended - start;
    }

    void audit_last_results()
    {
        while (audited) {
            audit_slice();
        }
        for (Slot *slot : idle) {
            if (slot->needs_audit) {
                slot->needs_audit = false;
                wrong += !slot->is_right(0, pixels);
                verified_whole++;
            }
        }
    }

    double latency_us(double fraction)
    {
        auto place = latencies.begin() + (size_t)(fraction * latencies.size());
        std::nth_element(latencies.begin(), place, latencies.end());
        return *place * 1e6;
    }
};

// Does the least that gives a result: no stream, event or device memory.
static void time_first_job()
{
    constexpr unsigned side = 32;
    double start = now();
    float *depths;
    require(cudaHostAlloc(&depths, 4 * group_pixels * sizeof(float), cudaHostAllocMapped));
    float *positions = depths + group_pixels;
    std::minstd_rand random(std::random_device{}());
    std::generate_n(depths, group_pixels, [&] { return (float)(1 + random() % levels) / levels; });
    depth<<<1, threads>>>((const float4 *)depths, (float4 *)positions, side, nullptr, nullptr);
    require(cudaGetLastError());
    require(cudaDeviceSynchronize());
    for (unsigned i = 0; i < group_pixels; i++, positions += 3) {
        if (positions[0] != i % side || positions[1] != i / side ||
            positions[2] != depths[i] * offset) {
            errx(1, "position %u is wrong", i);
        }
    }
    double elapsed = now() - start;
    printf("{\"ms\": %f, \"mps\": %s}\n", elapsed * 1e3, is_under_mps());
}

template <typename Choice>
static Choice choose(const std::string &word, const std::vector<std::string> &names)
{
    auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) {
        errx(1, "no mode is called '%s'", word.c_str());
    }
    return (Choice)(found - names.begin());
}

int main(int count, char **arguments)
{
    setlinebuf(stdout);
    if (count == 2 && arguments[1] == std::string("once")) {
        time_first_job();
        return 0;
    }
    std::unique_ptr<Load> load; // kept while the shape stays, since pinning memory is slow
    unsigned width;
    size_t height, in_flight, streams;
    double seconds;
    std::string launch, signal, go;
    while (std::cin >> width >> height >> in_flight >> seconds >> launch >> streams >> signal) {
        size_t pixels = width * height;
        if (!pixels || !in_flight || !streams || width % 4 || pixels % group_pixels) {
            errx(1, "expected no zero, and a multiple of 4 columns and of %u pixels", group_pixels);
        }
        if (!load || load->width != width || load->pixels != pixels ||
            load->in_flight != in_flight) {
            load.reset();
            load = std::make_unique<Load>(width, pixels, in_flight);
        }
        load->prepare({choose<Launch>(launch, {"mapped", "overlapped", "graph", "copies"}), streams,
                       choose<Signal>(signal, {"flag", "write", "event", "query"})});
        load->run(std::min(most_warm_up_seconds, seconds / 5));
        puts("ready");
        if (std::cin >> go) {
            double elapsed = load->run(seconds);
            load->audit_last_results();
            printf("{\"jobs\": %zu, \"seconds\": %f, \"p50_us\": %f, \"p99_us\": %f, "
                   "\"verified_whole\": %zu, \"wrong\": %zu, \"mps\": %s}\n",
                   load->latencies.size(), elapsed, load->latency_us(0.5), load->latency_us(0.99),
                   load->verified_whole, load->wrong, is_under_mps());
        }
    }
    return 0;
}
