/* What a preset is made of. A framework is a table of its functions, and a function is a table of
 * its parameters with a rule for whatever a table cannot say. The same tables serve to read a
 * framework's arguments and to write them. */
#ifndef CLPOOL_PRESET_H
#define CLPOOL_PRESET_H

#include "base/error.h"
#include "describe/value.h"
#include "resolve/steps.h"

/* What a parameter sets. */
typedef enum {
    /* A number for each axis. */
    ROLE_KERNEL,
    ROLE_STRIDE,
    ROLE_DILATION,
    ROLE_GAPS, /* the dilation less one */
    ROLE_OUTPUT_SIZE,
    ROLE_ADAPTIVE,
    ROLE_PAD_BEGIN,
    ROLE_PAD_END,
    ROLE_PAD, /* both ends; or a word, as ROLE_PADDING */
    /* One of the parameter's choices. */
    ROLE_PADDING,
    ROLE_PADDING_MODE,
    ROLE_ROUNDING,
    ROLE_DIVISOR, /* or a number, as ROLE_FIXED_DIVISOR, if it has the form NUMBER */
    ROLE_SUM,
    ROLE_EMPTY,
    ROLE_TIE,
    ROLE_TIE_ON,
    ROLE_INTEGER_ROUNDING,
    ROLE_LAYOUT,
    ROLE_GLOBAL,
    ROLE_DROP_AXES, /* the pooled axes are left out of the output's shape */
    ROLE_BACKEND,   /* which of the framework's implementations runs the layer */
    ROLE_ACTIVATION,
    ROLE_OUTPUT_TYPE, /* a type's name */
    /* One number. */
    ROLE_FIXED_DIVISOR,
    ROLE_OPSET,
    ROLE_ZERO_POINT,
    ROLE_OUTPUT_ZERO_POINT,
    ROLE_SCALE,
    ROLE_OUTPUT_SCALE,
    ROLE_CLAMP_MIN,
    ROLE_CLAMP_MAX,
    ROLE_CHANNEL_BLOCK,
    /* Has no effect on the result. If it has choices, it must be one of them. */
    ROLE_NONE,
    ROLE_COUNT,
} role_t;

/* How the framework writes a parameter. A bare number always serves every axis; a list of one
 * number does so only with NUMBER. */
enum {
    NUMBER = 1 << 0,       /* 3 */
    PER_AXIS = 1 << 1,     /* [3,3] */
    PER_DIM = 1 << 2,      /* [1,3,3,1], with the batch and the channels */
    PAIRS = 1 << 3,        /* [[top,bottom],[left,right]] */
    DIM_PAIRS = 1 << 4,    /* the same, with the batch and the channels */
    FLAT_PAIRS = 1 << 5,   /* [top,bottom,left,right] */
    BEGINS_ENDS = 1 << 6,  /* [top,left,bottom,right] */
    THREE_ZEROS = 1 << 7,  /* [0,0,0] at any rank */
    DEPTH = 1 << 8,        /* a number for the third axis from the end, if there is one */
    HEIGHT = 1 << 9,       /* for the second from the end */
    WIDTH = 1 << 10,       /* for the last */
    REQUIRED = 1 << 11,    /* it has no default */
    IMPLIED = 1 << 12,     /* optional here, but translations always write it */
    NOT_IN_1D = 1 << 13,   /* the function's 1D form lacks it */
    NOT_WRITTEN = 1 << 14, /* translations leave it out */
    POOLED_AXES = 1 << 15, /* a layout, told by the dimensions that are pooled: [1,2] */
    OVERRIDES = 1 << 16,   /* it replaces what an earlier parameter set */
    ONE_AXIS = DEPTH | HEIGHT | WIDTH,
    SIZES = NUMBER | PER_AXIS,
    ANY_NUMBERS = REQUIRED - 1,
};

typedef struct {
    const char *word;
    int value;
} choice_t;

/* Lists of choices end with a NULL word. */
#define CHOICES(...) ((const choice_t[]){__VA_ARGS__, {NULL, 0}})
#define FLAG(if_false, if_true) CHOICES({"false", if_false}, {"true", if_true})

typedef struct {
    const char *name;
    role_t role;
    unsigned form;
    /* The default, where it is not that of clpool_desc. "=name" inherits an earlier parameter's
     * value. */
    const char *fallback;
    const choice_t *choices;
} parameter_t;

/* The axis that a parameter of the form ONE_AXIS sets; negative if the rank has none. */
static inline int axis_of_form(unsigned form, int rank)
{
    return rank - 1 - (form & HEIGHT ? 1 : 0) - (form & DEPTH ? 2 : 0);
}

#define MAX_PARAMETERS 24

/* One axis of a call, once SAME has become pads. */
typedef struct {
    int64_t size, kernel, stride, dilation;
    int64_t span; /* of the dilated kernel */
    int64_t begin, end;
    int64_t slack; /* the padded size less the span; negative where no window fits */
} window_t;

/* How many axes a function takes in front of the channels and the spatial axes. */
typedef enum {
    ONE_BATCH_AXIS,
    OPTIONAL_BATCH_AXIS,
    ANY_BATCH_AXES,
} batching_t;

typedef struct function function_t;

/* A function with its arguments read. */
typedef struct {
    const struct framework *framework; /* NULL for clpool's own names */
    const function_t *function;
    clpool_desc desc;
    clpool_desc as_read; /* before any rule was applied */
    int rank;
    int batch_axes;  /* of the caller's array; `desc` flattens them into one */
    slice_t version; /* as the caller wrote it; empty for the default */
    /* The parameter that gave each axis of each role; NULL where the default holds. */
    const char *given[ROLE_COUNT][CLPOOL_MAX_RANK];
    int choice[ROLE_COUNT];
    int pad_entries; /* how many numbers ROLE_PAD was written with */
    int64_t opset;
    window_t axes[CLPOOL_MAX_RANK];
} call_t;

struct function {
    /* Its name, then other names, with spaces between. A # stands for the rank. */
    const char *names;
    const parameter_t *parameters; /* ends with a NULL name */
    /* Applies the framework's refusals and corrections to call->desc. In a layer with a kernel,
     * the pads and output_size are already worked out by clpool's rules. May be NULL. */
    clpool_status (*rule)(call_t *call, clpool_error *error);
    int lowest_rank, highest_rank; /* 0: no limit */
    clpool_layout layout;          /* the default; unset where the tensor says which it is */
    batching_t batching;
    clpool_empty empty;
    bool is_global;
    bool allows_no_output; /* an output size of 0 is an empty tensor, not an error */
    bool has_integers;
    bool has_independent_axes;        /* a number for one of two axes needs none for the other */
    bool rounding_depends_on_strides; /* of an integer input */
    int other_opset;                  /* an opset with other rules, for translations to try */
};

typedef struct framework {
    const char *like;
    const function_t *functions; /* ends with NULL names; earlier ones are preferred */
    /* The QUIRK_ bits that a call meets. NULL if the framework has no known bug. */
    unsigned (*quirks)(const call_t *call);
    const char *const *aliases; /* other values of `like`, with no punctuation; may be NULL */
    const char *version; /* the default release; NULL if the rules are those of every release */
} framework_t;

#define ALIASES(...) ((const char *const[]){__VA_ARGS__, NULL})

clpool_status find_framework(const char *like, const framework_t **framework, clpool_error *error);

extern const function_t own_names;
extern const parameter_t common_parameters[]; /* every function takes these too */
extern const framework_t preset_pytorch, preset_tensorflow, preset_tflite, preset_tfjs, preset_flax,
    preset_mxnet, preset_caffe, preset_ivy, preset_onnx, preset_onnxruntime, preset_onednn,
    preset_cudnn, preset_openvino, preset_paddle, preset_ncnn, preset_mnn, preset_opencv;

/* What presets share. */

extern const choice_t layout_letters[], same_or_valid[], ceil_flag[], include_pad_flag[],
    zero_or_nan[];

static inline bool was_given(const call_t *call, role_t role)
{
    return call->given[role][0] != NULL;
}

static inline bool is_same_padding(const call_t *call)
{
    return call->choice[ROLE_PADDING] >= CLPOOL_SAME_UPPER;
}

static inline bool is_adaptive(const call_t *call)
{
    return call->desc.adaptive_output[0] != 0;
}

/* The RELEASE() that `version` names, or else the framework's default. */
int release_of(const call_t *call);

bool is_one_pixel(const call_t *call);

/* Works out pads and output sizes by clpool's rules. A size below 1 is not refused here, since the
 * preset's rule may change or allow it. */
clpool_status place_windows(call_t *call, clpool_error *error);

/* Works the output sizes out again, by another rule. */
void round_outputs(call_t *call, clpool_rounding rounding);

/* slack / stride + 1, truncated towards zero as a whole. */
void truncate_outputs(call_t *call);

clpool_status refuse_negative_pads(const call_t *call, clpool_error *error);
clpool_status refuse_pads_of_kernel(const call_t *call, clpool_error *error);
clpool_status refuse_pads_of_span(const call_t *call, clpool_error *error);
clpool_status refuse_oversized_windows(const call_t *call, clpool_error *error);
clpool_status refuse_kernels_above_volume(const call_t *call, clpool_error *error);

#endif
