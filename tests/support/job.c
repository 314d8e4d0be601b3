#include "support/job.h"

#include "reference/reference.h"
#include "support/support.h"
#include "support/tensors.h"

#include <stdlib.h>

const clpool_desc padded_layer = {.ndim = 4,
                                  .shape = {3, 4, 9, 21},
                                  .kernel = {3, 3},
                                  .stride = {1, 1},
                                  .padding = CLPOOL_SAME_UPPER,
                                  .divisor = CLPOOL_EXCLUDE_PAD};

job job_create(clpool_context *context, const clpool_desc *desc, const clpool_plan_params *params)
{
    static rng draws;
    job j = {.layer = resolved(desc)};
    ASSERT_OK(clpool_plan_create(context, desc, params, &j.plan, &failure));
    j.input_count = (size_t)j.layer.input_elements + JOB_SLACK;
    j.output_count = (size_t)j.layer.output_elements + JOB_SLACK;
    j.input = random_tensor(CLPOOL_FLOAT32, (int64_t)j.input_count, &draws);
    float *unwritten = constant_tensor(CLPOOL_FLOAT32, (int64_t)j.output_count, UNWRITTEN);
    j.enqueue.input = test_buffer(j.input, j.input_count * sizeof(float));
    j.enqueue.output = test_buffer(unwritten, j.output_count * sizeof(float));
    free(unwritten);
    return j;
}

job plain_job(void)
{
    return job_create(test_context(), &padded_layer,
                      &(clpool_plan_params){.binding = CLPOOL_RUNTIME});
}

job scratch_job(bool caller_scratch)
{
    const clpool_desc desc = {.ndim = 3, .shape = {2, 1, 1 << 19}, .adaptive_output = {1}};
    clpool_profile wide = clpool_context_device(test_context())->profile;
    wide.compute_units = 64;
    clpool_plan_params params = shared_programs(NULL, CLPOOL_FORWARD);
    params.profile = &wide;
    params.caller_scratch = caller_scratch;
    clpool_choice choice;
    for (size_t i = 0; (params.kernels = clpool_variant_name(i)); i++)
        if (clpool_choose(&desc, &params, &choice, NULL) == CLPOOL_OK && choice.scratch_bytes > 0)
            break;
    ck_assert_msg(params.kernels, "no variant uses scratch for this layer");
    return job_create(test_context(), &desc, &params);
}

static void assert_images_done(const job *j, int64_t batch)
{
    clpool_desc desc = j->layer.desc;
    desc.shape[0] = batch;
    const clpool_resolved layer = resolved(&desc);
    float *output = constant_tensor(CLPOOL_FLOAT32, (int64_t)j->output_count, 0);
    read_buffer(j->enqueue.output, output, j->output_count * sizeof(float));
    const size_t first = batch ? j->enqueue.output_offset : 0;
    ck_assert_msg(reference_check(&layer, CLPOOL_FORWARD,
                                  j->input + (batch ? j->enqueue.input_offset : 0), output + first,
                                  &failure),
                  "%s", failure.message);
    size_t strays = 0;
    for (size_t i = 0; i < j->output_count; i++)
        strays +=
            (i < first || i >= first + (size_t)layer.output_elements) && output[i] != UNWRITTEN;
    ck_assert_uint_eq(strays, 0);
    free(output);
}

void assert_job_done(const job *j)
{
    assert_images_done(j, j->enqueue.batch ? j->enqueue.batch : j->layer.desc.shape[0]);
}

void assert_job_untouched(const job *j)
{
    assert_images_done(j, 0);
}

void assert_job_waits_for_its_list(job j)
{
    cl_event gate = clCreateUserEvent(clpool_context_cl(test_context()), NULL);
    cl_event done;
    j.enqueue.batch = 2;
    j.enqueue.output_offset = 5;
    j.enqueue.wait_count = 1;
    j.enqueue.wait_list = &gate;
    j.enqueue.event = &done;
    ASSERT_OK(clpool_enqueue(j.plan, &j.enqueue, &failure));
    assert_job_untouched(&j);
    clSetUserEventStatus(gate, CL_COMPLETE);
    ck_assert_int_eq(clWaitForEvents(1, &done), CL_SUCCESS);
    assert_job_done(&j);
    clReleaseEvent(gate);
    clReleaseEvent(done);
}

void job_destroy(job *j)
{
    clpool_plan_destroy(&j->plan);
    clReleaseMemObject(j->enqueue.input);
    clReleaseMemObject(j->enqueue.output);
    free(j->input);
}
