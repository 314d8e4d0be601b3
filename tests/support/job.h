/* A planned float32 layer with its buffers, for tests of how work is enqueued. */
#ifndef TEST_JOB_H
#define TEST_JOB_H

#include <clpool.h>

#define UNWRITTEN (-7.0F)
#define JOB_SLACK 64 /* elements that each buffer has beyond its tensor's count */

typedef struct {
    clpool_plan *plan;
    clpool_resolved layer;
    float *input; /* random, and what enqueue.input starts as */
    size_t input_count, output_count;
    clpool_enqueue_params enqueue; /* its output starts as UNWRITTEN */
} job;

/* Three images of four channels, under 3x3 windows with padding. */
extern const clpool_desc padded_layer;

/* The buffers are of test_context()'s cl_context, which `context` must share. */
job job_create(clpool_context *context, const clpool_desc *desc, const clpool_plan_params *params);

/* padded_layer with run-time binding, on test_context(). */
job plain_job(void);

/* A long global pool of few planes, on a variant that sums it in two launches through scratch. */
job scratch_job(bool caller_scratch);

/* The whole output buffer must be right: results at enqueue's offset and batch, and the rest
 * unwritten. It waits only for test_context()'s queue. */
void assert_job_done(const job *j);
void assert_job_untouched(const job *j);

/* Enqueues two images at an offset, behind an event. Nothing may be written until that is set, and
 * all of it by the time of the job's own event. */
void assert_job_waits_for_its_list(job j);

void job_destroy(job *j);

#endif
