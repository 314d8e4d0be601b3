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

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *type;
    const char *like;
    per_dim_t shape;
    int layout;
    PyObject *arguments;
    if (!PyArg_ParseTuple(args, "sO&izO!", &type, to_per_dim, &shape, &layout, &like, &PyTuple_Type,
                          &arguments))
        return NULL;
    const char **words = words_of(arguments);
    if (!words)
        return NULL;
    clpool_desc desc = {.layout = (clpool_layout)layout, .ndim = shape.count};
    memcpy(desc.shape, shape.at, sizeof desc.shape);
    clpool_resolved layer;
    clpool_quirks quirks;
    clpool_error error;
    const bool valid = clpool_type_parse(type, &desc.type, &error) == CLPOOL_OK &&
                       clpool_desc_quirks(&desc, like, words, &quirks, &error) == CLPOOL_OK &&
                       clpool_desc_parse(&desc, like, words, &error) == CLPOOL_OK &&
                       clpool_resolve(&desc, &layer, &error) == CLPOOL_OK;
    PyMem_Free((void *)words);
    if (!valid)
        return raise_error(&error);
    return Py_BuildValue("NNNN", capsule_of(&desc), tuple_of(layer.output_shape, desc.ndim),
                         PyBool_FromLong(layer.desc.layout == CLPOOL_CHANNELS_LAST),
                         list_of_quirks(&quirks));
}

static PyObject *window(PyObject *Py_UNUSED(module), PyObject *args)
{
    const clpool_desc *desc;
    int axis;
    long long output;
    if (!PyArg_ParseTuple(args, "O&iL", to_desc, &desc, &axis, &output))
        return NULL;
    clpool_resolved layer;
    clpool_error error;
    if (clpool_resolve(desc, &layer, &error) != CLPOOL_OK)
        return raise_error(&error);
    const clpool_window found = clpool_window_of(&layer, axis, output);
    return tuple_of((const int64_t[]){found.first, found.taps, found.divisor}, 3);
}

static PyObject *difference_by_default(PyObject *Py_UNUSED(module), PyObject *args)
{
    const clpool_desc *desc;
    const char *like;
    if (!PyArg_ParseTuple(args, "O&s", to_desc, &desc, &like))
        return NULL;
    clpool_translation translation;
    clpool_error error;
    if (clpool_translate(desc, like, &translation, &error) != CLPOOL_OK)
        return raise_error(&error);
    return PyLong_FromLong(translation.by_default);
}

static PyObject *framework_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    int index;
    return PyArg_ParseTuple(args, "i", &index) ? Py_BuildValue("z", clpool_framework_name(index))
                                               : NULL;
}

PyMethodDef layer_functions[] = {
    {"describe", describe, METH_VARARGS, NULL},
    {"window", window, METH_VARARGS, NULL},
    {"difference_by_default", difference_by_default, METH_VARARGS, NULL},
    {"framework_name", framework_name, METH_VARARGS, NULL},
    {0},
};
