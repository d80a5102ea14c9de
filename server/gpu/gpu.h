// The Vulkan device, as the rest of the daemon sees it: memory, pipelines and queues.
//
// This layer checks nothing that a client sent. Functions marked "slow" may take milliseconds or
// more, and may be called from any thread; the others belong to the engine's loop.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/error.h"
#include "proto/protocol.h"
#include "proto/texel.h"

struct gpu;
struct gpu_block;
struct gpu_render_target;
struct gpu_image;
struct gpu_pipeline;
struct gpu_queue;

// ---- The device

enum {
    GPU_MAX_FEATURES = 64,
    GPU_MAX_PUSH_BYTES = 256
};

// What a device can do with a format.
enum gpu_ability {
    GPU_SAMPLE_IMAGE = 1,
    GPU_FILTER_IMAGE = 2,
    GPU_STORE_IMAGE = 4,
    GPU_FETCH_TEXELS = 8,
    GPU_STORE_TEXELS = 16,
    GPU_DRAW_IMAGE = 32,
    // Reading a storage image or storage texels, in a shader that declares no format for them.
    GPU_LOAD_FORMATLESS = 64,
};

// Of a product of cooperative matrices, from float16 and summed in float32. Zeros mean none.
struct gpu_matrix_shape {
    uint32_t m, n, k;
};

struct gpu_info {
    char name[256];
    char driver[512];
    char passed_over[512]; // the other devices that were wanted, with what each lacks
    char pci_address[32];  // as Linux names it, or empty
    const char *type;
    bool is_cpu;
    bool can_import;       // gpu_block_import works
    bool can_export;       // gpu_block_create_exportable does
    bool has_second_queue; // the latency and bulk queues run side by side
    bool overlaps;         // the batches of one queue can too
    bool has_copy_engines; // which GPU_UPLOADS and GPU_DOWNLOADS use
    uint32_t samples;      // of each pixel of a render target, or 0 if the device cannot draw
    bool has_wide_atomics; // on 64-bit integers in buffers
    struct gpu_matrix_shape matrices;
    uint64_t memory;
    uint64_t largest_block;
    uint32_t allocations; // the most blocks and images
    uint32_t largest_binding;
    uint32_t binding_alignment;
    uint32_t subgroup_size;
    uint32_t groups[3];
    uint32_t group_size[3];
    uint32_t group_threads;
    uint32_t group_memory;
    uint32_t push_size;
    uint32_t uniform_size;
    uint32_t uniform_blocks;
    uint32_t storage_buffers;
    uint32_t sampled_images;
    uint32_t storage_images;
    uint32_t samplers;
    uint32_t typed_elements;
    uint32_t anisotropy; // the most that a sampler may have, or 0
    uint8_t abilities[TEXEL_FORMATS];
    const char *features[GPU_MAX_FEATURES]; // the optional ones that are on, by their Vulkan names
    size_t feature_count;
};

struct gpu_desc {
    const char *device;       // "auto", "cpu", an index, or part of a name
    bool validate;            // log what the validation layer says, with its synchronisation checks
    bool import;              // try to use clients' memory in place
    bool graphics;            // open a graphics queue
    bool overlap;             // use the Vulkan queues that let batches run side by side
    bool overlap_always;      // even if the device has too few, so that they only take turns
    bool is_spare;            // it is opened beside the daemon's own, for a while
    const char *state_folder; // where a driver may keep files; a spare needs none
};

enum status gpu_create(const struct gpu_desc *desc, struct gpu **result,
                       struct error *error); // slow
void gpu_destroy(struct gpu *gpu);
const struct gpu_info *gpu_info(const struct gpu *gpu);

// ---- Memory

enum gpu_place {
    GPU_DEVICE,
    GPU_HOST,
    GPU_MAPPED, // on the device if the CPU can write there, and else on the host. Never read it
    GPU_PLACES
};

enum {
    GPU_IMPORT_ALIGNMENT = 65536
};

struct gpu_span {
    struct gpu_block *block;
    uint64_t offset;
    uint64_t size;
};

// These are slow. A new block holds whatever was there before.
enum status gpu_block_create(struct gpu *gpu, enum gpu_place place, uint64_t size,
                             struct gpu_block **result, struct error *error);
enum status gpu_block_import(struct gpu *gpu, int memfd, uint64_t size, struct gpu_block **result,
                             struct error *error);
enum status gpu_block_create_exportable(struct gpu *gpu, uint64_t size, struct gpu_block **result,
                                        struct error *error);
void gpu_block_destroy(struct gpu_block *block);

// What another program needs to import a block's memory.
struct gpu_export {
    int descriptor; // the caller's to close
    uint32_t memory_type;
    uint8_t device_uuid[16];
    uint8_t driver_uuid[16];
};

enum status gpu_block_export(const struct gpu_block *block, struct gpu_export *result,
                             struct error *error);

// Where the CPU sees a span of a block that is not GPU_DEVICE.
void *gpu_span_data(struct gpu_span span);

// ---- Images

// The third axis is depth or layers.
struct gpu_box {
    uint32_t origin[3];
    uint32_t extent[3];
};

struct gpu_image_desc {
    enum texture_kind kind;
    enum texel_format format;
    uint32_t extent[3];
    uint32_t mips; // 1 or more
};

// Both are slow. A new image must be given to gpu_record_first_use before anything else.
enum status gpu_image_create(struct gpu *gpu, const struct gpu_image_desc *desc,
                             struct gpu_image **result, struct error *error);
void gpu_image_destroy(struct gpu_image *image);

enum gpu_wrap {
    GPU_CLAMP,
    GPU_REPEAT,
    GPU_MIRROR,
    GPU_MIRROR_ONCE,
    GPU_BORDER,
    GPU_WRAPS
};

enum gpu_filter {
    GPU_LINEAR, // within the nearest mip level
    GPU_POINT,
    GPU_TRILINEAR,
    GPU_FILTERS
};

enum {
    GPU_ANISOTROPIES = 5 // 1, 2, 4, 8 and 16
};

struct gpu_sampler {
    uint8_t filter;
    uint8_t wrap[3];
    uint8_t log_anisotropy;
};

// ---- Pipelines

enum gpu_binding {
    GPU_STORAGE_BUFFER,
    GPU_UNIFORM_BUFFER,
    GPU_UNIFORM_TEXELS,
    GPU_STORAGE_TEXELS,
    GPU_SAMPLED_IMAGE,
    GPU_STORAGE_IMAGE,
    GPU_COMBINED_IMAGE,
    GPU_SAMPLER,
};

// How a binding sees its memory. Each kind of binding reads the members that it needs.
struct gpu_view {
    uint8_t format; // the texel_format of a buffer's texels
    uint8_t kind;   // the texture_kind that an image is seen as, if not its own
    uint8_t mip;    // the one level that is seen,
    bool all_mips;  // unless all are
    struct gpu_sampler sampler;
};

struct gpu_bound {
    struct gpu_span span;
    const struct gpu_image *image;
    struct gpu_view view;
};

struct gpu_pipeline_desc {
    const uint32_t *code; // its entry point is "main", and its bindings are all in set 0
    size_t code_size;
    enum gpu_binding bindings[LIMIT_KERNEL_RESOURCES];
    uint32_t binding_count;
    uint32_t push_size;
    const uint32_t *constants; // specialisation constants 0, 1, 2, ...
    uint32_t constant_count;
    bool full_subgroups; // every one has gpu_info's subgroup_size
    uint32_t width;      // if not 0, the code has been rewritten for bundles: see gpu_bundle_width
};

enum status gpu_pipeline_create(struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                                struct gpu_pipeline **result, struct error *error); // slow
void gpu_pipeline_destroy(struct gpu_pipeline *pipeline);

// The driver's compiled pipelines, to keep between runs. Load before creating any. A driver ignores
// data that is not its own. gpu_cache_save gives memory to free, or NULL.
void gpu_cache_load(struct gpu *gpu, const void *data, size_t size);
void *gpu_cache_save(struct gpu *gpu, size_t *size);

// Finds the number of iterations after which the driver ends a thread's loops, or 0 if it never
// does. Slow.
enum status gpu_probe_loop_limit(struct gpu *gpu, uint32_t *limit, struct error *error);

// What a driver may specialise a kernel for. `image` is zero unless the binding is one.
struct gpu_stand_in {
    struct gpu_image_desc image;
    struct gpu_view view;
};

// Has a second CPU device compile a kernel for such bindings, which leaves the machine code in
// Mesa's cache on disk. If that fails, or the cache is off, the first dispatch compiles it. Slow.
void gpu_precompile(const struct gpu *gpu, const struct gpu_pipeline_desc *desc,
                    const struct gpu_stand_in *stand_ins);

// ---- Drawing

// A render target has what it takes to draw into images of one size and format: a pipeline that
// reads its vertices from storage buffers, and multisampled colour and depth.
struct gpu_render_target_desc {
    struct gpu_image_desc target;
    struct gpu_pipeline_desc vertex;
    const uint32_t *fragment_code;
    size_t fragment_code_size;
};

// Both are slow.
enum status gpu_render_target_create(struct gpu *gpu, const struct gpu_render_target_desc *desc,
                                     struct gpu_render_target **result, struct error *error);
void gpu_render_target_destroy(struct gpu_render_target *render_target);

// ---- Queues

// Small jobs have the latency queue to themselves, so that they do not wait behind long ones.
enum gpu_queue_kind {
    GPU_LATENCY,
    GPU_BULK,
    GPU_QUEUES
};

enum {
    GPU_QUEUE_DEPTH = 8
};

// A queue numbers its batches from 1 and reports their ends in order. At most GPU_QUEUE_DEPTH may
// be unfinished. `wake` is called from another thread.
enum status gpu_queue_create(struct gpu *gpu, enum gpu_queue_kind kind, void (*wake)(void *context),
                             void *context, struct gpu_queue **result, struct error *error);
void gpu_queue_destroy(struct gpu_queue *queue);

enum gpu_batch_flags {
    GPU_TIMED = 1,
    GPU_DRAWS = 2, // only on the bulk queue
    // Only on the latency queue: its groups should start ahead of those of a bulk batch. That costs
    // some microseconds: an H100 honours no priorities, but favours the family that can draw.
    GPU_URGENT = 4,
    // The batch has only fills and copies of buffers, is not timed, and goes to a copy engine.
    GPU_UPLOADS = 8,
    GPU_DOWNLOADS = 16,
};

// What a batch starts after, and sees the writes of, besides the batches that have ended.
struct gpu_order {
    uint32_t follows; // bit n stands for the batch that is n + 1 before it on its queue
    const struct gpu_queue *other; // all that this has been given so far; may be NULL
    bool may_borrow; // the bulk queue is idle, so a latency batch may use its Vulkan queue
};

#define GPU_FOLLOWS_ALL UINT32_MAX

// Record a batch between these.
enum status gpu_queue_begin(struct gpu_queue *queue, unsigned flags, struct error *error);
enum status gpu_queue_submit(struct gpu_queue *queue, struct gpu_order order, struct error *error);

// Commands may run side by side and in any order, unless a barrier stands between them. It is
// lighter if the whole batch has only direct dispatches.
void gpu_record_barrier(struct gpu_queue *queue, bool only_dispatches);
void gpu_record_fill(struct gpu_queue *queue, struct gpu_span to, uint32_t value);
void gpu_record_copy(struct gpu_queue *queue, struct gpu_span to, struct gpu_span from);
void gpu_record_first_use(struct gpu_queue *queue, const struct gpu_image *image);
void gpu_record_clear(struct gpu_queue *queue, const struct gpu_bound *to, const void *color);

// Copies to side 0 from side 1. One or both are images; a buffer's box is ignored, and its offset
// is a multiple of 16.
void gpu_record_copy_texels(struct gpu_queue *queue, const struct gpu_bound sides[2],
                            const struct gpu_box boxes[2]);

// A dispatch takes the arguments that were recorded last.
void gpu_record_arguments(struct gpu_queue *queue, const struct gpu_pipeline *pipeline,
                          const struct gpu_bound *bindings, const void *push);
void gpu_record_dispatch(struct gpu_queue *queue, const uint32_t groups[3]);
void gpu_record_dispatch_indirect(struct gpu_queue *queue, struct gpu_span groups);

// A bundle is one dispatch for several jobs. Each job's buffers and push constants have entries in
// a table of descriptors, where they stay from batch to batch. So a job that runs again costs a
// bundle only the index of its first entry.
enum {
    GPU_BUNDLE_JOBS = 64,
    GPU_BUNDLE_BINDINGS = 8
};

// Where a job's dispatch has its entries. Zero means nowhere yet. Its spans must never change.
struct gpu_table_entry {
    uint64_t position;
    uint32_t revision; // raise this after changing its push constants
    uint32_t page;     // the jobs of a bundle must all have the same
};

// Several jobs' dispatches of one kernel, all of one size and one group deep.
struct gpu_bundle {
    const struct gpu_pipeline *pipeline;
    uint32_t groups[2];
    uint32_t count;
    const struct gpu_table_entry *entries[GPU_BUNDLE_JOBS];
};

// How many entries of the table a batched variant sees, or 0 if this kernel can have none. For any
// thread.
uint32_t gpu_bundle_width(const struct gpu *gpu, const struct gpu_pipeline_desc *desc);

// Before its first bundle, a batch must find or enter each job of all its bundles, and then call
// gpu_table_close. gpu_table_enter is false if the table has no room.
bool gpu_table_find(struct gpu_queue *queue, const struct gpu_table_entry *entry);
bool gpu_table_enter(struct gpu_queue *queue, struct gpu_table_entry *entry,
                     const struct gpu_pipeline *pipeline, const struct gpu_span *spans,
                     const void *push);
void gpu_table_close(struct gpu_queue *queue);

void gpu_record_bundle(struct gpu_queue *queue, const struct gpu_bundle *bundle);

// Clears the target to the four floats that `push` starts with, and makes the indirect draw that
// the first binding starts with. Nearer fragments have greater depth.
void gpu_record_draw(struct gpu_queue *queue, const struct gpu_render_target *render_target,
                     const struct gpu_image *target, const struct gpu_bound *bindings,
                     const void *push);

// The number of the last batch that has ended. Failure means that the device is lost.
enum status gpu_queue_poll(struct gpu_queue *queue, uint64_t *serial, struct error *error);

// Fails if the driver has killed a batch that has just ended, which polling need not show. It costs
// a submit.
enum status gpu_queue_confirm(struct gpu_queue *queue, uint64_t serial, struct error *error);

// Has `wake` called once that batch has ended, or the device is lost.
void gpu_queue_watch(struct gpu_queue *queue, uint64_t serial);

// How long a timed batch took. Ask before GPU_QUEUE_DEPTH more have begun.
uint64_t gpu_queue_duration_ns(const struct gpu_queue *queue, uint64_t serial);
