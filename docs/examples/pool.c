#include <clpool.h>
#include <stdio.h>

int main(void)
{
    const float input[4 * 4] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    float output[2 * 2];
    clpool_desc layer = {.ndim = 4, .shape = {1, 1, 4, 4}};
    const char *arguments[] = {"kernel_size=3", "stride=2", "padding=1", NULL};
    clpool_context *context;
    clpool_error error;

    if (clpool_desc_parse(&layer, "pytorch", arguments, &error) ||
        clpool_context_create(NULL, &context, &error) ||
        clpool_pool(context, &layer, NULL, input, output, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%.2f %.2f %.2f %.2f\n", output[0], output[1], output[2], output[3]);
    clpool_context_destroy(&context);
}
