/* libkiln runs compute jobs on the GPU of a Kiln daemon.
 *
 * Connect, make buffers, load kernels, describe a job as a list of steps, and run it:
 *
 *     kiln_job *job = kiln_job_create(client);
 *     kiln_job_write(job, values, 0, sizeof data, data);
 *     kiln_step *step = kiln_job_dispatch(job, kernel, KILN_THREADS, 1000, 1, 1);
 *     kiln_step_bind(step, "values", values);
 *     kiln_step_set_number(step, "gain", 2.5);
 *     kiln_job_read(job, values, 0, sizeof data, data);
 *     if (kiln_job_run(job) != KILN_OK) {
 *         fprintf(stderr, "%s\n", kiln_message(client));
 *     }
 *
 * ERRORS. A call that can fail returns a kiln_status, and kiln_message then gives a sentence that
 * names the cause. The calls that describe a job return none: the job remembers its first mistake
 * and reports it when it is run. They accept the NULL that an earlier one returned. The library
 * never exits, prints or raises a signal.
 *
 * THREADS. A client and its objects may be used from any thread, by one at a time. Clients are
 * independent of each other. The library starts no thread, except one for each TCP connection,
 * which sends its heartbeats and runs no callback. A forked child connects or reconnects.
 *
 * BLOCKING. A function blocks only where its comment says so. The others queue a request, which
 * kiln_flush or kiln_dispatch sends. If one of them returns an error its callback is never called;
 * otherwise it is called exactly once, from kiln_dispatch, a blocking call or kiln_close. A
 * callback may queue requests and destroy objects, except a job during its kiln_job_prepare. It may
 * not block, dispatch or close the client.
 *
 * OWNERSHIP. Arguments are copied unless the comment says otherwise. Objects belong to their
 * client, and kiln_close destroys those that are left. Destructors accept NULL. An object may be
 * destroyed while submitted jobs use it.
 *
 * COMPATIBILITY. Descriptors begin with their size, only grow at the end, and take zero to mean the
 * default: write `&KILN_DESC(kiln_buffer_desc, .size = 4096)`. In C++, which has no such literals,
 * write `kiln_buffer_desc desc{}; desc.struct_size = sizeof desc;`. Structs that the library hands
 * out also grow at the end, so if you copy a descriptor from it, set the copy's `struct_size`.
 * Enumerations gain values. A program works with the release that it was built for and with every
 * later one, of the library and of the daemon.
 */
#ifndef KILN_KILN_H
#define KILN_KILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define KILN_ABI_VERSION 1 /* as in libkiln.so.1 */

#ifndef __cplusplus
#define KILN_DESC(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})
#endif

typedef struct kiln_client kiln_client;
typedef struct kiln_buffer kiln_buffer;
typedef struct kiln_kernel kiln_kernel;
typedef struct kiln_job kiln_job;
typedef struct kiln_step kiln_step;
typedef struct kiln_argument kiln_argument;
typedef struct kiln_stream kiln_stream;
typedef struct kiln_watch kiln_watch;

/* ---- Statuses and results ------------------------------------------------------------------- */

typedef enum kiln_status {
    KILN_OK,
    KILN_INVALID,         /* the request makes no sense as it stands */
    KILN_NOT_FOUND,       /* no such name, id or file */
    KILN_OUT_OF_RANGE,    /* a range leaves its buffer */
    KILN_OVER_LIMIT,      /* past a limit of the protocol or the device */
    KILN_NO_MEMORY,       /* out of memory, or past this client's share */
    KILN_BAD_SHADER,      /* the message has the file and the line */
    KILN_UNSUPPORTED,     /* this daemon or device cannot do that */
    KILN_DENIED,          /* not let in */
    KILN_MALFORMED,       /* the peer broke the protocol */
    KILN_NOT_RUN,         /* had no effect, because the connection or the daemon ended first */
    KILN_OUTCOME_UNKNOWN, /* may have run, wholly or in part; the library never retries it */
    KILN_TIMED_OUT,       /* ran past the daemon's time limit */
    KILN_SYSTEM,          /* a call to the system or the driver failed */
    KILN_NO_DAEMON,       /* no address was given, and no daemon is running or set up */
    KILN_UNREACHABLE,     /* the daemon does not answer, or the connection has ended */
    KILN_BUSY,            /* too much is pending: call kiln_dispatch, then try again */
    KILN_FORBIDDEN,       /* this user or token may not do that */
    KILN_FAULTED,         /* this job crashed the driver or lost the device */
    KILN_QUARANTINED,     /* the kernel has cost two restarts, and is refused until it changes */
    KILN_CANCELLED,       /* had no effect: see kiln_job_cancel */
    KILN_EXPIRED,         /* had no effect: see kiln_job_set_deadline */
    KILN_LOST,            /* the object's contents are gone: destroy it, and make or open it anew */
    KILN_STORAGE,         /* the daemon's disk is full or failing, or a stored file is damaged */
    KILN_FINDING,         /* the job ran whole, and the sanitizer found a mistake: see its report */
} kiln_status;

/* A mistake that the sanitizer has found. A report has one for each line and kind. */
typedef struct kiln_finding {
    const char *kind; /* such as "race": docs/debugging.md lists them */
    const char *file;
    uint32_t line; /* 0 for SPIR-V that has no line numbers */
    uint32_t step; /* the index of the job's step in which `thread` met it */
    const char *kernel;
    uint32_t thread[3]; /* the lowest dispatch id that met it */
    uint64_t count;     /* how often it happened */
    const char *message;
} kiln_finding;

/* What one run of a job has to say, besides its reads. Its texts hold no control characters, but
 * for the newlines and tabs in `printed`. */
typedef struct kiln_report {
    const kiln_finding *const *findings; /* ends in NULL */
    const char *const *notes;            /* what the sanitizer could not check; ends in NULL */
    const char *printed;                 /* printf's lines, in the order of steps and threads */
    uint64_t dropped_prints;             /* calls of printf that found its buffer full */
    /* With kiln_job_profile: the run's start by the daemon's monotonic clock, and each step's time
     * on the GPU. Otherwise `step_count` is 0. */
    uint64_t started_ns;
    size_t step_count;
    const uint64_t *step_ns;
} kiln_report;

/* Keep a report past the life of its result or its client, until it has been released as often as
 * retained. The first returns its argument. Both accept NULL. Any thread. */
const kiln_report *kiln_report_retain(const kiln_report *report);
void kiln_report_release(const kiln_report *report);

/* How a request ended. It lives until the callback returns. */
typedef struct kiln_result {
    kiln_status status;
    const char *message;       /* empty on success */
    uint64_t queue_ns;         /* how long a job waited in the daemon */
    uint64_t gpu_ns;           /* how long its batch took on the GPU; see kiln_job_time */
    uint64_t version;          /* of a stage's frame: the version that it ran on */
    uint64_t missed;           /* and how many the stage skipped just before that */
    const kiln_report *report; /* of a job or a frame; NULL if there is nothing to report */
} kiln_result;

typedef void kiln_done_fn(void *user, const kiln_result *result);

/* The library's release, such as "1.2.0". Any thread. */
const char *kiln_version(void);

/* A status as one word, such as "not_found". Any thread. */
const char *kiln_status_name(kiln_status status);

/* Why the client's last failed call failed; valid until its next call. Accepts NULL. */
const char *kiln_message(const kiln_client *client);

/* ---- Connections ---------------------------------------------------------------------------- */

/* A flag of kiln_connect_desc. If no address is given and no daemon is running or set up, it starts
 * one for this user: the kilnd beside this program, or else on $PATH. That may take a minute beyond
 * the connect timeout. The daemon is no child of this process, and leaves after ten idle minutes.
 * kiln_reconnect starts none. */
#define KILN_START_DAEMON 1

typedef struct kiln_connect_desc {
    size_t struct_size;
    /* "unix:PATH" or "tcp:HOST:PORT". Default: $KILN_ADDR, the user's daemon, the system's. */
    const char *address;
    /* TCP needs a token: its text, or else a file that holds it. Default: $KILN_TOKEN_FILE. */
    const char *token;
    const char *token_file;
    uint32_t connect_timeout_ms; /* default: 10 s; it cannot cut short the look-up of a name */
    /* The connection ends when the daemon has been silent this long while a reply is awaited. Over
     * TCP its heartbeats count, so jobs may take longer, and the default is 30 s. Over a Unix
     * socket only replies count, and the default is for ever. */
    uint32_t read_timeout_ms;
    /* Every blocking call but kiln_dispatch asks this, on its own thread, when a signal cuts its
     * sleep short and about every 100 ms while it waits. True ends the connection: pending requests
     * end as KILN_NOT_RUN or KILN_OUTCOME_UNKNOWN, and kiln_reconnect makes a new one. It may not
     * use the client. Default: signals do not end a wait. */
    bool (*interrupted)(void *user);
    void *user; /* for `interrupted` and `started` */
    uint64_t flags;
    /* Called before kiln_connect returns, if it has started a daemon. May be NULL. */
    void (*started)(void *user, const char *log_path);
} kiln_connect_desc;

/* Connects; blocks. `desc` may be NULL. Even on failure `*client` must be passed to kiln_close,
 * and until then it holds the message. */
kiln_status kiln_connect(const kiln_connect_desc *desc, kiln_client **client);

/* Connects to the same daemon again, trying for up to the connect timeout; blocks. Pending requests
 * end as for kiln_close, and kiln_fd is a new descriptor, even if its number is the same. Earlier
 * buffers, kernels and prepared jobs can then only be described and destroyed: any other use fails
 * with KILN_LOST. Open named ones again. */
kiln_status kiln_reconnect(kiln_client *client);

/* Ends pending requests as KILN_NOT_RUN or KILN_OUTCOME_UNKNOWN, and frees everything. */
void kiln_close(kiln_client *client);

/* For an event loop: wait until kiln_fd has one of kiln_events (POLLIN, and POLLOUT while requests
 * are unsent), then call kiln_dispatch. Only that notices the read timeout, so call it now and
 * then even without an event. The descriptor stays the library's. */
int kiln_fd(const kiln_client *client);
short kiln_events(const kiln_client *client);

/* Sends as much of what is queued as the socket takes. */
kiln_status kiln_flush(kiln_client *client);

/* Flushes, and runs the callbacks of what has arrived. If nothing has and requests are pending, it
 * blocks for up to `timeout_ms`: 0 is never, and -1 is until something does. A signal that cuts its
 * sleep short makes it return early, with KILN_OK, so call it in a loop. Outside a callback it
 * fails only if the connection has ended, and has then ended every pending request. */
kiln_status kiln_dispatch(kiln_client *client, int timeout_ms);

/* Blocks until no request is pending. */
kiln_status kiln_finish(kiln_client *client);

typedef struct kiln_info {
    const char *version; /* the daemon's release */
    const char *address; /* where this client found it */
    const char *device_name;
    const char *device_type; /* "discrete", "integrated", "cpu" or "other" */
    const char *driver;
    uint64_t device_memory;
    uint64_t largest_binding;   /* the most bytes that one resource of a kernel may cover */
    uint32_t binding_alignment; /* a bound range starts at a multiple of this; at most 256 */
    uint32_t subgroup_size;
    uint32_t loop_limit; /* the driver ends a thread's loops after this many turns, or 0 */
    bool shared_memory;  /* false if shared buffers are copied through the socket */
    uint32_t protocol;
    uint32_t engine_pid;
    uint64_t generation;   /* changes whenever the engine restarts and its objects are lost */
    uint64_t memory_used;  /* bytes in all clients' buffers */
    uint64_t memory_limit; /* what one client may hold */
    uint64_t clients;
    uint64_t jobs;           /* finished in this generation */
    uint64_t batches;        /* the submits that those took */
    uint64_t compilations;   /* compilers started in this generation */
    uint64_t restarts;       /* of the engine, since the daemon started */
    const char *owner;       /* whose named objects this client has: "user:UID" or "token:NAME" */
    uint64_t bundled;        /* dispatches that shared a launch with others, in this generation */
    uint64_t named_memory;   /* of this owner's named objects, or of all for an administrator */
    const char *passed_over; /* the devices that the daemon cannot use, and why; or "" */
} kiln_info;

/* Asks the daemon about itself; blocks. `*info` is the client's, until this is called again. */
kiln_status kiln_get_info(kiln_client *client, const kiln_info **info);

/* One of the daemon's connections. */
typedef struct kiln_peer {
    uint64_t number; /* counts up through a generation */
    const char *owner;
    const char *origin; /* such as "pid 4711" or "192.0.2.7:50312" */
    uint64_t memory;
    uint64_t objects;
    uint64_t unfinished_jobs;
    uint64_t jobs;         /* finished */
    uint64_t gpu_ns;       /* their share of the GPU's time */
    const char *program;   /* its name, as it gave it; "" if it gave none */
    uint64_t named_memory; /* of its owner's named objects */
} kiln_peer;

/* Calls `visit` for each connection of this client's owner or, for root and the daemon's own user,
 * for all; blocks. In this and the other lists, what `visit` is given lives until it returns. */
typedef void kiln_peer_fn(void *user, const kiln_peer *peer);
kiln_status kiln_peer_list(kiln_client *client, kiln_peer_fn *visit, void *user);

/* ---- Tokens: for root and the daemon's own user, over a Unix socket. All these block. ------- */

typedef enum kiln_scope {
    KILN_SCOPE_LOAD, /* everything, loading kernels included */
    KILN_SCOPE_RUN,  /* only built-in operations and named kernels */
} kiln_scope;

typedef struct kiln_token_desc {
    size_t struct_size;
    const char *name;  /* up to 64 of a name's characters */
    const char *owner; /* "user:UID" to have that user's named objects. Default: its own */
    kiln_scope scope;
    uint64_t expires; /* in seconds since 1970. Default: never */
} kiln_token_desc;

#define KILN_TOKEN_BYTES 128

/* Writes the new token as a string. It is a secret, and the daemon never gives it out again. */
kiln_status kiln_token_create(kiln_client *client, const kiln_token_desc *desc,
                              char token[KILN_TOKEN_BYTES]);

typedef void kiln_token_fn(void *user, const kiln_token_desc *token);
kiln_status kiln_token_list(kiln_client *client, kiln_token_fn *visit, void *user);

/* Also closes the token's connections. */
kiln_status kiln_token_revoke(kiln_client *client, const char *name);

/* ---- Buffers -------------------------------------------------------------------------------- */

#define KILN_MAX_AXES 8

/* As the size of a range: all that follows its offset. */
#define KILN_REST UINT64_MAX

typedef enum kiln_texture_kind {
    KILN_NO_TEXTURE,
    KILN_TEXTURE_1D,
    KILN_TEXTURE_2D,
    KILN_TEXTURE_3D,
    KILN_TEXTURE_2D_ARRAY,
    KILN_TEXTURE_CUBE,       /* six square layers: +x, -x, +y, -y, +z, -z */
    KILN_TEXTURE_CUBE_ARRAY, /* six such layers for each cube */
} kiln_texture_kind;

typedef enum kiln_filter {
    KILN_LINEAR, /* within the nearest mip level */
    KILN_POINT,
    KILN_TRILINEAR,
} kiln_filter;

typedef enum kiln_wrap {
    KILN_CLAMP,
    KILN_REPEAT,
    KILN_MIRROR,
    KILN_MIRROR_ONCE,
    KILN_BORDER, /* zero outside the texture */
} kiln_wrap;

/* A comparison sampler gives 1 where the kernel's reference is so related to the texel. */
typedef enum kiln_compare {
    KILN_NO_COMPARE,
    KILN_LESS,
    KILN_EQUAL,
    KILN_LESS_EQUAL,
    KILN_GREATER,
    KILN_NOT_EQUAL,
    KILN_GREATER_EQUAL,
} kiln_compare;

typedef struct kiln_sampler_desc {
    size_t struct_size;
    kiln_filter filter;
    kiln_wrap wrap[3];
    uint32_t anisotropy; /* rounded up to 1, 2, 4, 8 or 16 */
    kiln_compare compare;
} kiln_sampler_desc;

/* As a texture's number of mip levels: as many as end in a single texel. */
#define KILN_ALL_MIPS UINT32_MAX

/* A flag of a shared buffer, which lets it be published. It holds a descriptor until then. */
#define KILN_NAMEABLE 1

typedef struct kiln_buffer_desc {
    size_t struct_size;
    uint64_t size;
    /* In this process's memory, where the GPU reads and writes it over the bus with no copy. Bind
     * it to a kernel that touches each byte once; for other kernels, copy it to a plain buffer. */
    bool shared;
    uint32_t stride; /* if not 0, a kernel whose elements have another size refuses the buffer */
    /* A label that is kept for whoever opens the buffer by name: NumPy's `descr` of an element,
     * such as "<f4", and the array's shape. */
    const char *type;
    uint32_t axes;
    uint64_t shape[KILN_MAX_AXES];
    /* Such as "rgba8": see kiln_format_find. A texture needs one. A plain buffer may have one for
     * when it is bound as a typed buffer, and otherwise has the shader's type at 32 bits. */
    const char *format;
    /* A texture is a buffer that kernels see as an image. Transfers see the texels of its first mip
     * level in rows without padding, and `size` is worked out as theirs. It cannot be shared. */
    kiln_texture_kind texture;
    uint32_t extent[3];  /* width, height, and depth or layers; 0 means 1, or a cube's 6 */
    const char *sampler; /* its own, named as Unity's inline ones are. Default: "linear_clamp" */
    uint64_t mips;       /* how many levels, or KILN_ALL_MIPS. Default: 1 */
    uint64_t flags;
} kiln_buffer_desc;

/* Makes a buffer of zeros; blocks. */
kiln_status kiln_buffer_create(kiln_client *client, const kiln_buffer_desc *desc,
                               kiln_buffer **buffer);

/* The same without waiting. The buffer may be used at once; if the daemon refuses it, so it does
 * the jobs that use it, and it must still be destroyed. `done` may be NULL. */
kiln_status kiln_buffer_create_async(kiln_client *client, const kiln_buffer_desc *desc,
                                     kiln_buffer **buffer, kiln_done_fn *done, void *user);

void kiln_buffer_destroy(kiln_buffer *buffer);

/* What the buffer was made with. Lives as long as the buffer. */
const kiln_buffer_desc *kiln_buffer_describe(const kiln_buffer *buffer);

/* A shared buffer's memory, or NULL for any other and for one that is lost. From a job's submission
 * to its completion, do not touch the ranges that it writes, nor change those that it reads. */
void *kiln_buffer_data(const kiln_buffer *buffer);

/* Move any number of bytes, in order with this client's jobs; they block. Of a texture, move whole
 * rows. Of a named buffer, one call reads or makes one version, whatever other clients do; past
 * 256 MiB, that takes a temporary buffer of the same size. */
kiln_status kiln_buffer_write(kiln_buffer *buffer, uint64_t offset, size_t size, const void *data);
kiln_status kiln_buffer_read(kiln_buffer *buffer, uint64_t offset, size_t size, void *data);

/* The counter that Append, Consume and IncrementCounter use, as a buffer of one uint32 that starts
 * at zero: write, fill, read or copy it. It lives as long as `buffer`, and destroying it does
 * nothing. NULL for a counter, and when out of memory. */
kiln_buffer *kiln_buffer_counter(kiln_buffer *buffer);

/* One of a texture's mip levels, as a texture with no others: describe, bind, transfer or clear it.
 * Given the texture itself, a kernel samples all the levels and writes the first. The level lives
 * as long as `texture`, and destroying it does nothing. NULL past the last, and when out of memory.
 */
kiln_buffer *kiln_buffer_mip(kiln_buffer *texture, uint32_t level);

/* ---- Kernels -------------------------------------------------------------------------------- */

typedef enum kiln_type {
    KILN_BOOL, /* four bytes, as in a shader */
    KILN_INT8,
    KILN_UINT8,
    KILN_INT16,
    KILN_UINT16,
    KILN_INT32,
    KILN_UINT32,
    KILN_INT64,
    KILN_UINT64,
    KILN_FLOAT16,
    KILN_FLOAT32,
    KILN_FLOAT64,
} kiln_type;

/* Such as "float32", and 4. Any thread. */
const char *kiln_type_name(kiln_type type);
size_t kiln_type_size(kiln_type type);

/* A texel is `components` scalars of `type`. A packed format's is one KILN_UINT32. */
typedef struct kiln_format {
    const char *name;
    kiln_type type;
    uint32_t components;
    kiln_type shader_type; /* what a kernel sees: KILN_FLOAT32, KILN_INT32 or KILN_UINT32 */
} kiln_format;

/* NULL past the last, or for an unknown name. They live for ever. Any thread. */
const kiln_format *kiln_format_at(size_t index);
const kiln_format *kiln_format_find(const char *name);

typedef enum kiln_language {
    KILN_BY_EXTENSION, /* .comp, .glsl or no path: GLSL. .spv: SPIR-V. .compute, .hlsl: HLSL */
    KILN_GLSL,
    KILN_SPIRV,
    KILN_HLSL,
    KILN_PACKED, /* `source` is from kiln_kernel_pack, with its includes and defines */
} kiln_language;

typedef struct kiln_kernel_desc {
    size_t struct_size;
    const char *path;   /* the file; with `source`, only its name in messages */
    const void *source; /* the file's contents, if they are in memory already */
    size_t source_size; /* default: `source` is a string */
    kiln_language language;
    const char *entry; /* default: the file's only kernel */
    /* Lists that end in NULL. */
    const char *const *defines;       /* "NAME" or "NAME=TEXT" */
    const char *const *include_paths; /* searched after the including file's folder */
    const char *const *constants;     /* specialisation constants, as "NAME=NUMBER" */
    /* A named kernel to load instead of a file. Only `entry` and `constants` may go with it. */
    const char *name;
    /* Has the sanitizer check every run: "all", or kinds of finding with commas between them. It
     * may go with `name`, and is ignored by all but kiln_kernel_load and its async form. */
    const char *sanitize;
} kiln_kernel_desc;

/* Reads the file and those that it includes, and has the daemon compile them; blocks. */
kiln_status kiln_kernel_load(kiln_client *client, const kiln_kernel_desc *desc,
                             kiln_kernel **kernel);

/* The same without waiting for the daemon, on the terms of kiln_buffer_create_async. This client's
 * later requests wait in the daemon until the kernel is compiled. */
kiln_status kiln_kernel_load_async(kiln_client *client, const kiln_kernel_desc *desc,
                                   kiln_kernel **kernel, kiln_done_fn *done, void *user);

void kiln_kernel_destroy(kiln_kernel *kernel);

/* Calls `visit` with the name of each kernel in a file, in the file's order; blocks. */
typedef void kiln_name_fn(void *user, const char *name);
kiln_status kiln_kernel_entries(kiln_client *client, const kiln_kernel_desc *desc,
                                kiln_name_fn *visit, void *user);

/* Calls `visit` with the path of each file that loading would read. It does not ask the daemon. */
kiln_status kiln_kernel_files(kiln_client *client, const kiln_kernel_desc *desc,
                              kiln_name_fn *visit, void *user);

/* Gives `receive` the file, those that it includes and the defines as one run of bytes, which lives
 * until it returns. Any machine can load that as KILN_PACKED. It does not ask the daemon, and
 * `client` only takes the message, so its connection may have failed. */
typedef void kiln_data_fn(void *user, const void *data, size_t size);
kiln_status kiln_kernel_pack(kiln_client *client, const kiln_kernel_desc *desc,
                             kiln_data_fn *receive, void *user);

/* Scalars of one type: a single one, a vector (one row), a matrix, or an array of those. Each is at
 * offset + index * array_stride + row * row_stride + column * column_stride. */
typedef struct kiln_field {
    const char *name;           /* such as "gain" or "lights[2].colour"; empty for a bare element */
    const char *const *aliases; /* other names for it; ends in NULL */
    kiln_type type;
    uint32_t count, rows, columns; /* each 1 or more */
    uint32_t offset, array_stride, row_stride, column_stride;
} kiln_field;

typedef enum kiln_resource_kind {
    KILN_STORAGE_BUFFER,
    KILN_UNIFORM_BLOCK, /* bind a buffer to it, or leave it unbound and set its parameters */
    KILN_TYPED_BUFFER,
    KILN_SAMPLED_TEXTURE,
    KILN_STORAGE_TEXTURE,
    KILN_SAMPLER,
} kiln_resource_kind;

typedef enum kiln_counter_use {
    KILN_NO_COUNTER,
    KILN_APPEND,
    KILN_CONSUME,
    KILN_COUNT, /* IncrementCounter or DecrementCounter */
} kiln_counter_use;

/* Something that is bound. A buffer for it is `header` bytes, then elements of `stride` bytes. */
typedef struct kiln_resource {
    const char *name;
    const char *const *aliases; /* ends in NULL */
    kiln_resource_kind kind;
    bool writable;
    uint32_t header;
    uint32_t stride;
    const kiln_field *const *fields; /* of one element; ends in NULL */
    kiln_counter_use counter;
    kiln_texture_kind texture;
    const char *format; /* the only one that it takes, or NULL for any of its element's type */
    bool raw; /* a ByteAddressBuffer: its uint32 are only bytes, of whatever type the kernel takes
                 them for */
    bool loads_mips; /* from levels after the first, which give zero if the texture lacks them */
} kiln_resource;

/* What a kernel takes. Every list ends in NULL. */
typedef struct kiln_interface {
    const char *name;
    uint32_t group_size[3];
    const kiln_resource *const *resources;
    const kiln_field *const *parameters; /* push constants and the members of uniform blocks */
    const kiln_field *const *constants;  /* specialisation constants, fixed when it is loaded */
    const char *const *unused;           /* names in the file that this kernel does not use */
    const char *const *warnings;         /* show these to the user */
} kiln_interface;

/* NULL until the kernel has loaded; then it lives as long as the kernel. */
const kiln_interface *kiln_kernel_interface(const kiln_kernel *kernel);

/* ---- Named objects: they have an owner, and outlive the connection. All these block. -------- */

/* A name is up to 128 letters, digits, '_', '-' and '.'. What another owner has shared goes by
 * "OWNER/NAME", or by its name alone if that is not ambiguous and the client's owner lacks it. A
 * name that the owner lost in a restart never comes to mean another's: that is KILN_LOST. */

typedef enum kiln_named_kind {
    KILN_NAMED_BUFFER,
    KILN_NAMED_KERNEL,
} kiln_named_kind;

typedef enum kiln_lifetime {
    KILN_RESIDENT, /* until the engine stops */
    KILN_DURABLE,  /* kept on disk: a job that may write it completes once that is done */
} kiln_lifetime;

/* Names a buffer once this client's earlier jobs are done, replacing whatever had the name. A
 * buffer can have only one name, and a shared buffer one only if it is KILN_NAMEABLE. */
kiln_status kiln_buffer_publish(kiln_buffer *buffer, const char *name, kiln_lifetime lifetime);

/* Destroying `*buffer` leaves the named buffer as it is. */
kiln_status kiln_buffer_open(kiln_client *client, const char *name, kiln_buffer **buffer);

/* Checks that the file's kernels compile, or the one that `desc` picks, and has the daemon keep
 * their source on disk. Load one with kiln_kernel_desc's `name`. */
kiln_status kiln_kernel_publish(kiln_client *client, const kiln_kernel_desc *desc,
                                const char *name);

/* Clients that have the object open keep it until they destroy it. */
kiln_status kiln_named_remove(kiln_client *client, kiln_named_kind kind, const char *name);

typedef enum kiln_access {
    KILN_NO_ACCESS,
    KILN_READ_ACCESS, /* a kernel can be run; a buffer read, and bound where it is read-only */
    KILN_WRITE_ACCESS,
} kiln_access;

/* Sets what `with` may do from its next job on: "user:UID", "token:NAME" or "everyone". Publishing
 * over the name keeps this. Whoever has loaded a kernel keeps it. */
kiln_status kiln_named_share(kiln_client *client, kiln_named_kind kind, const char *name,
                             const char *with, kiln_access access);

typedef struct kiln_grant {
    const char *with;
    kiln_access access;
} kiln_grant;

typedef struct kiln_named {
    const char *name;
    const char *owner;
    kiln_lifetime lifetime;
    const kiln_grant *const *grants; /* ends in NULL; empty unless the client's owner owns it */
    const char *damage;              /* why it cannot be opened, or NULL */
    const kiln_buffer_desc *buffer;  /* NULL for a kernel, and perhaps for a damaged buffer */
    const char *file;                /* what a kernel's file was called, or NULL */
    uint64_t version;    /* rises with each job that may write it, and with each replacement */
    uint64_t changed_ns; /* when that version began, since 1970 */
    bool replaced;       /* from kiln_buffer_stat: the name was removed, or is another buffer's */
    bool mappable;       /* it is in shared memory: see kiln_buffer_map */
} kiln_named;

/* Calls `visit` for the client's own objects in order of name, then for those shared with it. */
typedef void kiln_named_fn(void *user, const kiln_named *named);
kiln_status kiln_named_list(kiln_client *client, kiln_named_kind kind, kiln_named_fn *visit,
                            void *user);

/* Calls `visit` once, for a buffer that was opened or published. The version counts this client's
 * earlier jobs. */
kiln_status kiln_buffer_stat(kiln_buffer *buffer, kiln_named_fn *visit, void *user);

/* ---- Watches: the daemon sends each version of a name, whole -------------------------------- */

#define KILN_WATCH_NEWEST 1  /* only the version that is the newest when the next is asked for */
#define KILN_WATCH_NO_DATA 2 /* only word of each version, once the job that made it has ended */

typedef struct kiln_watch_desc {
    size_t struct_size;
    const char *name; /* need not exist yet; a bare name that does not is the client's owner's */
    uint64_t flags;
} kiln_watch_desc;

typedef struct kiln_snapshot {
    uint64_t version;
    uint64_t changed_ns;
    uint64_t missed; /* how many versions were skipped just before this one */
    const kiln_buffer_desc *desc;
    const void *data; /* `desc->size` bytes, or NULL with KILN_WATCH_NO_DATA */
} kiln_snapshot;

/* Starts with the present contents, and follows the name when it is replaced; blocks. A watch that
 * falls behind by 1,024 versions or 256 MiB misses versions, and holds up nobody. It counts as a
 * pending request until it ends. */
kiln_status kiln_watch_create(kiln_client *client, const kiln_watch_desc *desc, kiln_watch **watch);

/* Gives the next version, which lives until the next call; blocks until there is one. It fails with
 * KILN_FORBIDDEN once the grant has been revoked. */
kiln_status kiln_watch_next(kiln_watch *watch, const kiln_snapshot **snapshot);

/* For an event loop: whether kiln_watch_next would return at once. If not, kiln_dispatch. */
bool kiln_watch_poll(kiln_watch *watch);

void kiln_watch_destroy(kiln_watch *watch);

/* ---- A buffer's memory, without a copy: over a Unix socket. All these block. ---------------- */

/* Maps a named shared buffer for as long as `buffer` lives, read-only unless this client may write
 * it. `writable` may be NULL. */
kiln_status kiln_buffer_map(kiln_buffer *buffer, void **data, bool *writable);

#define KILN_UUID_BYTES 16

/* What an importer must know, in Vulkan's terms. The buffer starts at offset 0. */
typedef struct kiln_export {
    uint64_t size; /* of the allocation, which is not dedicated to a VkBuffer */
    uint32_t memory_type;
    uint8_t device_uuid[KILN_UUID_BYTES];
    uint8_t driver_uuid[KILN_UUID_BYTES];
} kiln_export;

/* Moves a plain buffer to device memory of its own, once, and gives an opaque descriptor of that
 * for Vulkan or CUDA to import. The descriptor is the caller's, and `*about` lives as long as the
 * buffer. It takes write access, and fails with KILN_UNSUPPORTED where the device cannot export. */
kiln_status kiln_buffer_export(kiln_buffer *buffer, int *descriptor, const kiln_export **about);

/* Kiln does not see what is done through a mapping or an export. Call the first before you use the
 * memory: it waits for the jobs on the buffer that have started, and for this client's. Call the
 * second once your changes are complete: it makes them a new version. */
kiln_status kiln_buffer_sync(kiln_buffer *buffer);
kiln_status kiln_buffer_touch(kiln_buffer *buffer);

/* ---- Built-ins: what the daemon's own operations take --------------------------------------- */

typedef enum kiln_builtin_kind {
    KILN_TAKES_OTHER, /* a kind that this release of the library does not know */
    KILN_TAKES_RANGE, /* this and the next two are bound, and the rest are set */
    KILN_TAKES_TEXTURE,
    KILN_TAKES_DATA,  /* a range or a texture */
    KILN_TAKES_COUNT, /* a uint32 */
    KILN_TAKES_NUMBER,
    KILN_TAKES_VECTOR,
    KILN_TAKES_FLAG,
    KILN_TAKES_CHOICE,
} kiln_builtin_kind;

/* The daemon sees only bytes, so the last four members are for a client to check. */
typedef struct kiln_builtin_argument {
    const char *name;
    kiln_builtin_kind kind;
    bool required;
    bool reads;                 /* the step uses the old contents of what is bound */
    bool writes;                /* it may change them, wholly or in part */
    uint32_t length;            /* how many numbers a vector has */
    const char *const *choices; /* ends in NULL; the first is the default */
    const char *const *types;   /* of a range's elements, ending in NULL. If none, any will do */
    const char *chosen_by;      /* NULL, or a choice whose n-th word allows only the n-th type */
    const char *like;           /* NULL, or another range whose elements must have the same type */
    const char *unless;         /* NULL, or an argument that allows any type when it is given */
} kiln_builtin_argument;

typedef struct kiln_builtin {
    const char *name;
    const kiln_builtin_argument *const *arguments; /* ends in NULL */
} kiln_builtin;

/* Gives a list that ends in NULL, and that lives until the client reconnects or is closed. The
 * first call blocks. A 0.1.0 daemon does not describe its built-ins, so its list is empty. */
kiln_status kiln_get_builtins(kiln_client *client, const kiln_builtin *const **builtins);

/* ---- Jobs ----------------------------------------------------------------------------------- */

/* A job is a list of steps that take effect in order, as do a client's jobs. The daemon checks it
 * whole before any of it runs. It can be run any number of times, also while earlier runs are
 * pending. Steps and arguments belong to the job. Returns NULL when out of memory. */
kiln_job *kiln_job_create(kiln_client *client);

/* Runs that are pending still complete. */
void kiln_job_destroy(kiln_job *job);

/* `data` is not copied now, but each time that the job is submitted. A job may write 256 MiB and
 * read as much; kiln_buffer_write, kiln_buffer_read and shared buffers have no such limit. */
kiln_step *kiln_job_write(kiln_job *job, kiln_buffer *to, uint64_t offset, size_t size,
                          const void *data);

/* `data` is filled before each run completes, and must live until then. */
kiln_step *kiln_job_read(kiln_job *job, kiln_buffer *from, uint64_t offset, size_t size,
                         void *data);

/* Hands the bytes to `receive` as soon as they arrive, with the `user` of that submission (NULL
 * for kiln_job_run). They live until it returns. */
kiln_step *kiln_job_receive(kiln_job *job, kiln_buffer *from, uint64_t offset, uint64_t size,
                            kiln_data_fn *receive);

/* Repeats four bytes; `offset` and `size` are multiples of four. */
kiln_step *kiln_job_fill(kiln_job *job, kiln_buffer *to, uint64_t offset, uint64_t size,
                         uint32_t value);

kiln_step *kiln_job_copy(kiln_job *job, kiln_buffer *to, uint64_t to_offset, kiln_buffer *from,
                         uint64_t from_offset, uint64_t size);

/* Makes each mip level after the first, as the means of the texels of the one before it. */
kiln_step *kiln_job_generate_mips(kiln_job *job, kiln_buffer *texture);

typedef enum kiln_unit {
    KILN_THREADS, /* rounded up to whole groups */
    KILN_GROUPS,
} kiln_unit;

/* Runs a kernel. Bind each resource that it uses; a parameter that is not set is zero. */
kiln_step *kiln_job_dispatch(kiln_job *job, kiln_kernel *kernel, kiln_unit unit, uint32_t x,
                             uint32_t y, uint32_t z);

/* The same, with the numbers of groups read on the GPU: three uint32 at `offset` in `counts`. */
kiln_step *kiln_job_dispatch_indirect(kiln_job *job, kiln_kernel *kernel, kiln_buffer *counts,
                                      uint64_t offset);

/* Runs one of the daemon's own operations, such as "depth". docs/builtins.md lists them, with the
 * names to bind and set. */
kiln_step *kiln_job_builtin(kiln_job *job, const char *name);

/* Give a step an argument by name, or change the one that has the name. */
kiln_argument *kiln_step_bind(kiln_step *step, const char *name, kiln_buffer *buffer);
kiln_argument *kiln_step_bind_range(kiln_step *step, const char *name, kiln_buffer *buffer,
                                    uint64_t offset, uint64_t size);
kiln_argument *kiln_step_set_number(kiln_step *step, const char *name, double value);
kiln_argument *kiln_step_set_text(kiln_step *step, const char *name, const char *value);
kiln_argument *kiln_step_set_sampler(kiln_step *step, const char *name,
                                     const kiln_sampler_desc *sampler);

/* A vector, a matrix row by row, or an array without padding: `count` scalars of `type`. The daemon
 * converts them to the parameter's type, and refuses a value that does not fit. */
kiln_argument *kiln_step_set(kiln_step *step, const char *name, kiln_type type, const void *values,
                             size_t count);

/* Finds an argument, or gives NULL. Transfers call their ranges "from" and "to", and a dispatch
 * calls its size "@threads", "@groups" or "@indirect". */
kiln_argument *kiln_step_argument(kiln_step *step, const char *name);

/* Change an argument for later runs, with no look-up. The first moves a range within its buffer. */
void kiln_argument_move(kiln_argument *argument, uint64_t offset);
void kiln_argument_set(kiln_argument *argument, kiln_type type, const void *values, size_t count);

/* Narrows a transfer's texture to a box, until the argument is bound again. Give that transfer
 * offset 0, and the box's size in bytes. */
void kiln_argument_crop(kiln_argument *argument, const uint32_t origin[3],
                        const uint32_t extent[3]);

/* Makes the job run apart from all others, so that `gpu_ns` is its own, by the GPU's clock. Call it
 * before kiln_job_prepare. */
void kiln_job_time(kiln_job *job);

/* The same, and each run's report has each step's time. The steps then run one at a time. */
void kiln_job_profile(kiln_job *job);

/* Has the daemon resolve the job's names and keep it; blocks. From then on a run sends only the
 * arguments that have changed, and no step or argument can be added. */
kiln_status kiln_job_prepare(kiln_job *job);

/* Queues one run of the job as it is now. `done` may be NULL. */
kiln_status kiln_job_submit(kiln_job *job, kiln_done_fn *done, void *user);

/* Later runs end as KILN_EXPIRED if they have not started this long after the daemon took them.
 * 0 is no deadline. Streams ignore it. */
void kiln_job_set_deadline(kiln_job *job, uint64_t microseconds);

/* Queues a request to end those of the job's pending runs that have not started, as KILN_CANCELLED.
 * The others complete as usual. */
kiln_status kiln_job_cancel(kiln_job *job);

/* Submits the job, and blocks until that run completes. */
kiln_status kiln_job_run(kiln_job *job);

/* The report of the client's last kiln_job_run, or NULL if it had none. It lives until the next. */
const kiln_report *kiln_last_report(const kiln_client *client);

/* ---- Streams: the daemon runs prepared jobs again and again, and sends what they read ------- */

typedef enum kiln_clock {
    KILN_FRAME, /* the frame's number */
    KILN_TIME,  /* that times the stream's timestep */
} kiln_clock;

/* Has streams that start after this set a scalar argument anew for each frame. */
void kiln_argument_follow(kiln_argument *argument, kiln_clock clock);

/* Called after a frame's reads have been delivered, which happens all at once. */
typedef void kiln_frame_fn(void *user, uint64_t frame, const kiln_result *result);

typedef struct kiln_stream_desc {
    size_t struct_size;
    /* Prepared jobs without writes, as they are now. Frame n runs number n modulo `job_count`, so
     * two can swap a pair of buffers. They may be destroyed once the stream has started. */
    kiln_job *const *jobs;
    size_t job_count;
    uint64_t frames; /* default: until it is stopped */
    double rate;     /* frames a second. Default: flat out */
    double timestep;
    /* The stream never waits for this client: frames that it is not ready for are run but not
     * delivered, except the last. Otherwise all are delivered, and a slow client slows the stream.
     * So are all of a stream that is sanitized or profiled. A finding does not end a stream. */
    bool newest;
    kiln_frame_fn *frame;
    kiln_done_fn *done; /* the stream has ended, and its handle is gone */
    void *user;         /* for these two, and for the jobs' kiln_data_fn */
    /* A named buffer, which makes this a stage: a frame runs for the present version of its name,
     * and for each later one that is not the stage's own work. With a `rate` or `newest`, or
     * while this client is behind, it skips to the newest. One that reads nothing never waits for
     * this client. */
    kiln_buffer *on;
} kiln_stream_desc;

/* Starts a stream, which counts as a pending request until it ends. This client's other jobs run
 * between its frames. `stream` may be NULL. */
kiln_status kiln_stream_start(kiln_client *client, const kiln_stream_desc *desc,
                              kiln_stream **stream);

/* Delivers no more frames. Those on the GPU still run, and then `done` is called. */
void kiln_stream_stop(kiln_stream *stream);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
