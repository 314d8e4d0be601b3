/* Describing layers, which needs no device. */
#include "native.h"

#define DESC "clpool.desc"

int to_desc(PyObject *capsule, void *result)
{
    const clpool_desc **desc = (const clpool_desc **)result;
    *desc = PyCapsule_GetPointer(capsule, DESC);
    return *desc != NULL;
}

static void free_desc(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, DESC));
}

static PyObject *capsule_of(const clpool_desc *desc)
{
    clpool_desc *copy = PyMem_Malloc(sizeof *copy);
    if (!copy)
        return PyErr_NoMemory();
    *copy = *desc;
    PyObject *capsule = PyCapsule_New(copy, DESC, free_desc);
    if (!capsule)
        PyMem_Free(copy);
    return capsule;
}

/* A NULL-terminated list that borrows from a tuple of strings, for the caller to PyMem_Free(). */
static const char **words_of(PyObject *tuple)
{
    const Py_ssize_t count = PyTuple_GET_SIZE(tuple);
    const char **words = (const char **)PyMem_Calloc((size_t)count + 1, sizeof *words);
    if (!words)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; words && i < count; i++)
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "s", &words[i])) {
            PyMem_Free((void *)words);
            words = NULL;
        }
    return words;
}

static PyObject *list_of_quirks(const clpool_quirks *quirks)
{
    PyObject *list = PyList_New(quirks->count);
    for (int i = 0; list && i < quirks->count; i++) {
        const clpool_quirk *quirk = &quirks->at[i];
        PyObject *item = Py_BuildValue("ssNN", quirk->name, quirk->behaviour,
                                       PyBool_FromLong(quirk->backward_only),
                                       PyBool_FromLong(quirk->conditional));
        if (!item || PyList_SetItem(list, i, item) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static clpool_layout layout_of(PyObject *channels_last)
{
    if (channels_last == Py_None)
        return CLPOOL_LAYOUT_UNSET;
    return channels_last == Py_True ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *type;
    PyObject *channels_last;
    const char *like;
    PyObject *arguments;
    clpool_arrays arrays = {0};
    clpool_shape strides[2];
    if (!PyArg_ParseTuple(args, "sOzO!O&O&O&", &type, &channels_last, &like, &PyTuple_Type,
                          &arguments, to_shape, &arrays.input, to_shape, &strides[0], to_shape,
                          &strides[1]))
        return NULL;
    const char **words = words_of(arguments);
    if (!words)
        return NULL;
    arrays.layout = layout_of(channels_last);
    memcpy(arrays.input_strides, strides[0].size, sizeof arrays.input_strides);
    memcpy(arrays.output_strides, strides[1].size, sizeof arrays.output_strides);
    clpool_array_layer layer;
    clpool_error error;
    const bool valid = clpool_type_parse(type, &arrays.type, &error) == CLPOOL_OK &&
                       clpool_array_parse(&arrays, like, words, &layer, &error) == CLPOOL_OK &&
                       clpool_resolve(&layer.desc, &(clpool_resolved){0}, &error) == CLPOOL_OK;
    PyMem_Free((void *)words);
    if (!valid)
        return raise_error(&error);
    return Py_BuildValue(
        "NssNNNiNN", capsule_of(&layer.desc), clpool_type_name(arrays.type),
        clpool_type_name(clpool_output_type(&layer.desc)), PyBool_FromLong(layer.desc.clamps),
        tuple_of(layer.output.size, layer.output.ndim),
        PyBool_FromLong(layer.desc.layout == CLPOOL_CHANNELS_LAST), layer.batch_axes,
        PyBool_FromLong(layer.rounding_depends_on_strides), list_of_quirks(&layer.quirks));
}

/* An "O&" converter, from a capsule of describe() to a clpool_resolved. */
static int to_resolved(PyObject *capsule, void *result)
{
    const clpool_desc *desc;
    clpool_error error;
    if (!to_desc(capsule, (void *)&desc))
        return 0;
    if (clpool_resolve(desc, result, &error) == CLPOOL_OK)
        return 1;
    raise_error(&error);
    return 0;
}

static PyObject *window(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_resolved layer;
    int axis;
    long long output;
    if (!PyArg_ParseTuple(args, "O&iL", to_resolved, &layer, &axis, &output))
        return NULL;
    const clpool_window found = clpool_window_of(&layer, axis, output);
    return tuple_of((const int64_t[]){found.first, found.taps, found.divisor}, 3);
}

static const char *const padding_modes[] = {
    [CLPOOL_ZEROS] = "zeros", [CLPOOL_REPLICATE] = "replicate", [CLPOOL_REFLECT] = "reflect"};

static PyObject *resolve(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_resolved layer;
    if (!PyArg_ParseTuple(args, "O&", to_resolved, &layer))
        return NULL;
    const clpool_desc *d = &layer.desc;
    const int rank = d->ndim - 2;
    const int first = d->layout == CLPOOL_CHANNELS_LAST ? 1 : 2;
    static const char *const divisors[] = {[CLPOOL_EXCLUDE_PAD] = "exclude_pad",
                                           [CLPOOL_INCLUDE_PAD] = "include_pad",
                                           [CLPOOL_KERNEL] = "kernel",
                                           [CLPOOL_FIXED] = "fixed"};
    return Py_BuildValue(
        "NNNNNNNss(di)(di)NsL(dd)", tuple_of(d->shape + first, rank),
        tuple_of(layer.output_shape + first, rank), tuple_of(d->kernel, rank),
        tuple_of(d->stride, rank), tuple_of(d->dilation, rank), tuple_of(d->pad_begin, rank),
        tuple_of(d->pad_end, rank), divisors[d->divisor], d->empty == CLPOOL_NAN ? "nan" : "zero",
        d->scale, d->zero_point, d->output_scale, d->output_zero_point,
        PyBool_FromLong(d->integer_rounding == CLPOOL_TO_NEAREST), padding_modes[d->padding_mode],
        (long long)d->fixed_divisor, layer.result_min, layer.result_max);
}

static PyObject *tile(PyObject *Py_UNUSED(module), PyObject *args)
{
    const clpool_desc *desc;
    clpool_shape first;
    clpool_shape count;
    long long batch;
    long long channels;
    if (!PyArg_ParseTuple(args, "O&O&O&LL", to_desc, &desc, to_shape, &first, to_shape, &count,
                          &batch, &channels))
        return NULL;
    clpool_tile t;
    clpool_error error;
    if (clpool_tile_of(desc, first.size, count.size, &t, &error) != CLPOOL_OK)
        return raise_error(&error);
    const int rank = t.desc.ndim - 2;
    t.desc.shape[0] = batch;
    t.desc.shape[t.desc.layout == CLPOOL_CHANNELS_LAST ? rank + 1 : 1] = channels;
    return Py_BuildValue("NNNNN", capsule_of(&t.desc), tuple_of(t.input_first, rank),
                         tuple_of(t.input_count, rank), tuple_of(t.output_first, rank),
                         tuple_of(t.output_count, rank));
}

static PyObject *steps_of(const clpool_translation *t)
{
    if (!t->possible && !t->rounds_differently)
        Py_RETURN_NONE;
    const clpool_desc *pool = &t->pool.desc;
    PyObject *arguments = PyTuple_New(t->argument_count);
    for (int i = 0; arguments && i < t->argument_count; i++) {
        PyObject *word = text_object(t->arguments[i]);
        if (!word || PyTuple_SetItem(arguments, i, word) < 0)
            Py_CLEAR(arguments);
    }
    return Py_BuildValue("NNsNNsNNNN", tuple_of(t->pad_begin, pool->ndim - 2),
                         tuple_of(t->pad_end, pool->ndim - 2), padding_modes[t->padding_mode],
                         tuple_of(pool->shape, pool->ndim),
                         PyBool_FromLong(pool->layout == CLPOOL_CHANNELS_LAST), t->function,
                         arguments, PyBool_FromLong(t->multiplies_after),
                         PyBool_FromLong(t->rounds_differently), capsule_of(pool));
}

static PyObject *translate(PyObject *Py_UNUSED(module), PyObject *args)
{
    const clpool_desc *desc;
    const char *like;
    if (!PyArg_ParseTuple(args, "O&s", to_desc, &desc, &like))
        return NULL;
    clpool_translation t;
    clpool_error error;
    if (clpool_translate(desc, like, &t, &error) != CLPOOL_OK)
        return raise_error(&error);
    PyObject *plain =
        t.by_default == CLPOOL_NO_RESULT ? Py_NewRef(Py_None) : capsule_of(&t.plain.desc);
    return Py_BuildValue("szzNN", t.like,
                         t.by_default ? clpool_difference_name(t.by_default) : NULL,
                         t.reason[0] ? t.reason : NULL, steps_of(&t), plain);
}

static PyObject *framework_find(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *like;
    return PyArg_ParseTuple(args, "s", &like) ? Py_BuildValue("z", clpool_framework_find(like))
                                              : NULL;
}

static PyObject *framework_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    int index;
    return PyArg_ParseTuple(args, "i", &index) ? Py_BuildValue("z", clpool_framework_name(index))
                                               : NULL;
}

static PyObject *framework_version(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *like;
    return PyArg_ParseTuple(args, "s", &like) ? Py_BuildValue("z", clpool_framework_version(like))
                                              : NULL;
}

PyMethodDef layer_functions[] = {
    {"describe", describe, METH_VARARGS, NULL},
    {"window", window, METH_VARARGS, NULL},
    {"resolve", resolve, METH_VARARGS, NULL},
    {"tile", tile, METH_VARARGS, NULL},
    {"translate", translate, METH_VARARGS, NULL},
    {"framework_find", framework_find, METH_VARARGS, NULL},
    {"framework_name", framework_name, METH_VARARGS, NULL},
    {"framework_version", framework_version, METH_VARARGS, NULL},
    {0},
};
