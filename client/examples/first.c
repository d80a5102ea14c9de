// A first program: squares eight numbers on the GPU.
#include <kiln/kiln.h>
#include <stdio.h>

static const char source[] = "#version 450\n"
                             "layout(local_size_x = 8) in;\n"
                             "layout(binding = 0) buffer Values { float values[]; };\n"
                             "void main() { uint i = gl_GlobalInvocationID.x;\n"
                             "              values[i] *= values[i]; }\n";

int main(void)
{
    float data[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    kiln_client *client;
    kiln_kernel *kernel;
    kiln_buffer *values;
    bool failed =
        kiln_connect(NULL, &client) ||
        kiln_kernel_load(client, &KILN_DESC(kiln_kernel_desc, .source = source), &kernel) ||
        kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = sizeof data), &values);
    if (!failed) {
        kiln_job *job = kiln_job_create(client);
        kiln_job_write(job, values, 0, sizeof data, data);
        kiln_step_bind(kiln_job_dispatch(job, kernel, KILN_THREADS, 8, 1, 1), "values", values);
        kiln_job_read(job, values, 0, sizeof data, data);
        failed = kiln_job_run(job);
    }
    for (int i = 0; i < 8 && !failed; i++) {
        printf("%g\n", data[i]);
    }
    if (failed) {
        fprintf(stderr, "first: %s\n", kiln_message(client));
    }
    kiln_close(client);
    return failed;
}
