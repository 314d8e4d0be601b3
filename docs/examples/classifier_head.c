/* A classifier's head: clpool's global pool, then CLBlast's GEMM, on one queue and shared buffers.
 *
 *     cc classifier_head.c $(pkg-config --cflags --libs clpool clblast)
 */
#include <clpool.h>

#include <clblast_c.h>
#include <stdio.h>

enum {
    IMAGES = 2,
    CHANNELS = 64,
    SIDE = 7,
    CLASSES = 3
};

static cl_mem buffer_of(clpool_context *context, float *values, size_t bytes)
{
    return clCreateBuffer(clpool_context_cl(context), CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
}

/* logits += means * weights^T, so the logits start as the bias. */
static bool classify(cl_command_queue queue, cl_mem means, cl_mem weights, cl_mem logits)
{
    return CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, IMAGES,
                        CLASSES, CHANNELS, 1, means, 0, CHANNELS, weights, 0, CHANNELS, 1, logits,
                        0, CLASSES, &queue, NULL) == CLBlastSuccess;
}

int main(void)
{
    static float features[IMAGES][CHANNELS][SIDE * SIDE];
    static float means[IMAGES][CHANNELS];
    static float weights[CLASSES][CHANNELS];
    float logits[IMAGES][CLASSES] = {{0.5F, 0, -0.5F}, {0.5F, 0, -0.5F}};
    for (int c = 0; c < CHANNELS; c++) {
        weights[c % CLASSES][c] = 0.01F;
        for (int i = 0; i < IMAGES * SIDE * SIDE; i++)
            features[i % IMAGES][c][i / IMAGES] = (float)(c * (1 + i % IMAGES) + i);
    }

    const clpool_desc desc = {
        .ndim = 4, .shape = {IMAGES, CHANNELS, SIDE, SIDE}, .adaptive_output = {1, 1}};
    clpool_context *context;
    clpool_plan *plan;
    clpool_error error;
    if (clpool_context_create(NULL, &context, &error) != CLPOOL_OK ||
        clpool_plan_create(context, &desc, NULL, &plan, &error) != CLPOOL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    /* The queue is in-order, so the GEMM follows the pool with no event and no wait between. */
    cl_command_queue queue = clpool_context_queue(context);
    cl_mem buffers[] = {buffer_of(context, features[0][0], sizeof features),
                        buffer_of(context, means[0], sizeof means),
                        buffer_of(context, weights[0], sizeof weights),
                        buffer_of(context, logits[0], sizeof logits)};
    const clpool_enqueue_params pool = {.queue = queue, .input = buffers[0], .output = buffers[1]};
    if (clpool_enqueue(plan, &pool, &error) != CLPOOL_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    if (!classify(queue, buffers[1], buffers[2], buffers[3]) ||
        clEnqueueReadBuffer(queue, buffers[3], CL_TRUE, 0, sizeof logits, logits, 0, NULL, NULL)) {
        fprintf(stderr, "the GEMM failed\n");
        return 1;
    }
    for (int n = 0; n < IMAGES; n++)
        printf("%.2f %.2f %.2f\n", logits[n][0], logits[n][1], logits[n][2]);

    for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
        clReleaseMemObject(buffers[i]);
    clpool_plan_destroy(&plan);
    clpool_context_destroy(&context);
    return 0;
}
