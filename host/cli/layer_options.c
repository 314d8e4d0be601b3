#include "layer_options.h"

#include "report.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name) offsetof(layer_options, name)
#define PARAMETER OPTION_NAMED, FIELD(parameters)

static const option layer_rows[] = {
    {"--like", "FRAMEWORK", OPTION_TEXT, FIELD(like),
     "follow this framework, such as pytorch, tensorflow, tflite, onnx, caffe or mxnet"},
    {"NAME=VALUE", NULL, OPTION_SETTINGS, FIELD(settings), "one of that framework's own arguments"},
    {"--channels-first", NULL, OPTION_FLAG, FIELD(channels_first),
     "N, C, [[D,] H,] W: the default, unless the framework's differs"},
    {"--channels-last", NULL, OPTION_FLAG, FIELD(channels_last), "N, [[D,] H,] W, C"},
    {"--dtype", "TYPE", OPTION_TEXT, FIELD(dtype),
     "float32, float16, bfloat16, float64, int8, uint8 or int16"},
    {"--output-dtype", "TYPE", PARAMETER, "default: the input's"},
    {"--channel-block", "N", PARAMETER,
     "4, 8, 16 or 32: the tensor is N, ceil(C / block), [[D,] H,] W, block"},
    {"--clamp-min", "X", PARAMETER, "a lower bound on the results, as a real value; 0 is ReLU"},
    {"--clamp-max", "X", PARAMETER, "an upper bound. These four also go with --like"},
    {"--kernel", "SIZES", PARAMETER, "such as 3x3; here and below, one number serves every axis"},
    {"--stride", "SIZES", PARAMETER, "default: the kernel"},
    {"--dilation", "SIZES", PARAMETER, "default: 1"},
    {"--padding", "RULE", PARAMETER, "explicit (default), valid, same_upper or same_lower"},
    {"--pad", "SIZES", PARAMETER, "the same pad at both ends of each axis"},
    {"--pad-begin", "SIZES", PARAMETER, "default: 0; a negative pad crops"},
    {"--pad-end", "SIZES", PARAMETER, "likewise"},
    {"--padding-mode", "MODE", PARAMETER, "zeros (default), replicate or reflect"},
    {"--rounding", "RULE", PARAMETER,
     "of the output size: floor (default), ceil, ceil_drop or nearest"},
    {"--output-size", "SIZES", PARAMETER, "in place of a rounding rule"},
    {"--divisor", "RULE", PARAMETER,
     "exclude_pad, include_pad, kernel, or a number (1 gives sums)"},
    {"--empty", "VALUE", PARAMETER, "result of a window with nothing to count: zero or nan"},
    {"--adaptive-output", "SIZES", PARAMETER,
     "adaptive pooling to these sizes; 1 is global pooling"},
    {"--zero-point", "N", PARAMETER, "integer types: q stands for scale * (q - zero point)"},
    {"--scale", "X", PARAMETER, "default: 1"},
    {"--output-zero-point", "N", PARAMETER, "default: the input's"},
    {"--output-scale", "X", PARAMETER, "default: the input's"},
    {"--integer-rounding", "RULE", PARAMETER,
     "of an integer result: nearest (default), down or toward_zero"},
    {"--tie", "RULE", PARAMETER, "where nearest goes from half way: away (default) or even"},
    {"--tie-on", "VALUE", PARAMETER,
     "what ties and toward_zero look at: stored (default) or centered"},
    {0},
};

static const option shape_rows[] = {
    {"--shape", "SHAPE", OPTION_TEXT, FIELD(shape),
     "of the input, in the layout's order: 16x288x35x35"},
    {0},
};

option_group layer_group(layer_options *options)
{
    return (option_group){"Layer", layer_rows, options};
}

option_group shape_group(layer_options *options)
{
    return (option_group){NULL, shape_rows, options};
}

/* Takes 1x3x8x8, 1,3,8,8, (1, 3, 8, 8) and [1, 3, 8, 8]. */
static bool parse_shape(const char *text, clpool_shape *shape)
{
    const char *next = text + strspn(text, "([ ");
    while (isdigit((unsigned char)*next) && shape->ndim < CLPOOL_MAX_ARRAY_DIMS) {
        char *end;
        errno = 0;
        shape->size[shape->ndim++] = strtoll(next, &end, 10);
        if (errno)
            return false;
        next = end + strspn(end, " ");
        if (*next == ',' || tolower((unsigned char)*next) == 'x')
            next += 1 + strspn(next + 1, " ");
    }
    return next[strspn(next, ")] ")] == '\0';
}

clpool_arrays layer_arrays(const layer_options *options)
{
    clpool_arrays arrays = {.type = layer_type(options, CLPOOL_FLOAT32),
                            .layout = layer_layout(options)};
    if (!options->shape)
        fail_usage("give the input's shape, as in --shape 16x288x35x35");
    const int fewest = options->like ? 2 : 3;
    const int most = options->like ? CLPOOL_MAX_ARRAY_DIMS : CLPOOL_MAX_DIMS + 1;
    if (!parse_shape(options->shape, &arrays.input) || arrays.input.ndim < fewest ||
        arrays.input.ndim > most)
        fail_usage("--shape takes %d to %d sizes, batch and channels included, such as "
                   "16x288x35x35; not '%s'",
                   fewest, most, options->shape);
    return arrays;
}

clpool_type layer_type(const layer_options *options, clpool_type fallback)
{
    clpool_error error;
    clpool_type type = fallback;
    if (options->dtype && clpool_type_parse(options->dtype, &type, &error) != CLPOOL_OK)
        fail_usage("--dtype: %s", error.message);
    return type;
}

clpool_layout layer_layout(const layer_options *options)
{
    if (options->channels_first && options->channels_last)
        fail_usage("give --channels-first or --channels-last, not both");
    if (options->channels_first)
        return CLPOOL_CHANNELS_FIRST;
    return options->channels_last ? CLPOOL_CHANNELS_LAST : CLPOOL_LAYOUT_UNSET;
}

/* "--pad-begin" and "1" give "pad_begin=1". */
static const char *format_setting(const char *option_name, const char *value)
{
    const char *name = option_name + strlen("--");
    for (const char *dash; (dash = strchr(name, '-'));)
        name = formatted("%.*s_%s", (int)(dash - name), name, dash + 1);
    return formatted("%s=%s", name, value);
}

clpool_array_layer layer_describe(const layer_options *options, clpool_arrays arrays)
{
    const word_list *named = &options->parameters;
    const char *words[2 * MAX_LISTED_WORDS] = {0};
    int count = options->settings.count;
    memcpy((void *)words, options->settings.words, sizeof options->settings.words);
    for (int i = 0; i < named->count; i += 2)
        words[count++] = format_setting(named->words[i], named->words[i + 1]);
    clpool_array_layer layer;
    clpool_error error;
    require(clpool_array_parse(&arrays, options->like, words, &layer, &error), &error);
    return layer;
}

const char *layout_name(clpool_layout layout)
{
    return layout == CLPOOL_CHANNELS_LAST ? "channels-last" : "channels-first";
}

const char *format_shape(const int64_t *shape, int ndim)
{
    const char *text = "";
    for (int i = 0; i < ndim; i++)
        text = formatted("%s%s%" PRId64, text, i ? "x" : "", shape[i]);
    return text;
}

const char *format_types(const clpool_desc *desc)
{
    const clpool_type output = clpool_output_type(desc);
    const char *name = clpool_type_name(desc->type);
    return output == desc->type ? name : formatted("%s to %s", name, clpool_type_name(output));
}
