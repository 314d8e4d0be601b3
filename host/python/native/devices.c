/* Contexts, plans and running them. The GIL is released wherever a call may take long. */
#include "native.h"

DEFINE_CAPSULE(clpool_context)
DEFINE_CAPSULE(clpool_plan)

static PyObject *find_device(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_context_params params = {0};
    if (!PyArg_ParseTuple(args, "z", &params.selector) || !may_use_opencl())
        return NULL;
    clpool_device device;
    clpool_error error;
    if (clpool_device_find(params.selector, &device, &error) != CLPOOL_OK)
        return raise_error(&error);
    return PyLong_FromVoidPtr(device.id);
}

static PyObject *create_context(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_context_params params = {0};
    if (!PyArg_ParseTuple(args, "O&O&", to_pointer, &params.context, to_pointer, &params.device) ||
        !may_use_opencl())
        return NULL;
    clpool_context *context;
    clpool_error error;
    if (clpool_context_create(&params, &context, &error) != CLPOOL_OK)
        return raise_error(&error);
    return clpool_context_capsule(context);
}

static PyObject *plan_object(clpool_context *context, const clpool_desc *desc,
                             const clpool_plan_params *params)
{
    clpool_plan *plan;
    clpool_error error;
    PyThreadState *thread = begin_driver_call();
    const clpool_status status = clpool_plan_create(context, desc, params, &plan, &error);
    end_driver_call(thread);
    return status == CLPOOL_OK ? clpool_plan_capsule(plan) : raise_error(&error);
}

static clpool_binding binding_named(const char *name)
{
    if (strcmp(name, "specialised") == 0)
        return CLPOOL_SPECIALISED;
    return strcmp(name, "runtime") == 0 ? CLPOOL_RUNTIME : CLPOOL_ONE_SHOT;
}

static PyObject *create_plan(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *context_capsule;
    const clpool_desc *desc;
    int backward;
    const char *binding;
    int packings[2];
    clpool_plan_params params = {0};
    if (!PyArg_ParseTuple(args, "OO&psz(ii)", &context_capsule, to_desc, &desc, &backward, &binding,
                          &params.kernels, &packings[0], &packings[1]) ||
        !may_use_opencl())
        return NULL;
    params.direction = backward ? CLPOOL_BACKWARD : CLPOOL_FORWARD;
    params.binding = binding_named(binding);
    params.input_packing = (clpool_packing)packings[0];
    params.output_packing = (clpool_packing)packings[1];
    if (PyTuple_Check(context_capsule))
        return group_plan_object(context_capsule, desc, &params);
    clpool_context *context = PyCapsule_GetPointer(context_capsule, "clpool_context");
    return context ? plan_object(context, desc, &params) : NULL;
}

static int to_plan(PyObject *capsule, void *result)
{
    clpool_plan **plan = (clpool_plan **)result;
    *plan = PyCapsule_GetPointer(capsule, "clpool_plan");
    return *plan && may_use_opencl();
}

PyObject *choice_object(const clpool_plan *plan)
{
    const clpool_choice *chosen = clpool_plan_choice(plan);
    return Py_BuildValue("sNN", chosen->variant, text_object(chosen->defines),
                         text_object(chosen->reason));
}

static PyObject *choice(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    clpool_plan *plan;
    return to_plan(capsule, (void *)&plan) ? choice_object(plan) : NULL;
}

static int64_t batch_of(long long images)
{
    return images == 0 ? CLPOOL_EMPTY_BATCH : images;
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    clpool_run_params params = {0};
    long long images;
    if (!PyArg_ParseTuple(args, "OO&O&L", &capsule, to_pointer, &params.input, to_pointer,
                          &params.output, &images))
        return NULL;
    clpool_group_plan *shared = as_group_plan(capsule);
    clpool_plan *plan = NULL;
    if (shared ? !may_use_opencl() : !to_plan(capsule, (void *)&plan))
        return NULL;
    params.batch = batch_of(images);
    clpool_error error;
    PyThreadState *thread = begin_driver_call();
    const clpool_status status =
        shared ? clpool_group_run(shared, &params, &error) : clpool_run_with(plan, &params, &error);
    end_driver_call(thread);
    return status == CLPOOL_OK ? Py_NewRef(Py_None) : raise_error(&error);
}

static PyObject *enqueue(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_plan *plan;
    Py_ssize_t offsets[2];
    long long images;
    const char *waits;
    Py_ssize_t wait_bytes;
    cl_event done;
    clpool_enqueue_params params = {.event = &done};
    if (!PyArg_ParseTuple(args, "O&O&(O&n)(O&n)Ly#", to_plan, &plan, to_pointer, &params.queue,
                          to_pointer, &params.input, &offsets[0], to_pointer, &params.output,
                          &offsets[1], &images, &waits, &wait_bytes))
        return NULL;
    params.input_offset = (size_t)offsets[0];
    params.output_offset = (size_t)offsets[1];
    params.batch = batch_of(images);
    params.wait_count = (cl_uint)((size_t)wait_bytes / sizeof(cl_event));
    params.wait_list = (const cl_event *)waits;
    clpool_error error;
    PyThreadState *thread = begin_driver_call();
    const clpool_status status = clpool_enqueue(plan, &params, &error);
    end_driver_call(thread);
    return status == CLPOOL_OK ? PyLong_FromVoidPtr(done) : raise_error(&error);
}

static PyObject *image2d_size(PyObject *Py_UNUSED(module), PyObject *args)
{
    int packing;
    int channels_last;
    clpool_shape shape;
    if (!PyArg_ParseTuple(args, "ipO&", &packing, &channels_last, to_shape, &shape))
        return NULL;
    size_t size[2];
    clpool_error error;
    if (clpool_image2d_size((clpool_packing)packing,
                            channels_last ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST,
                            shape.ndim, shape.size, size, &error) != CLPOOL_OK)
        return raise_error(&error);
    return Py_BuildValue("nn", (Py_ssize_t)size[0], (Py_ssize_t)size[1]);
}

/* It asks for no format, since NumPy has none for bfloat16. */
static PyObject *address(PyObject *Py_UNUSED(module), PyObject *array)
{
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES) < 0)
        return NULL;
    PyObject *first = PyLong_FromVoidPtr(view.buf);
    PyBuffer_Release(&view);
    return first;
}

PyMethodDef device_functions[] = {
    {"find_device", find_device, METH_VARARGS, NULL},
    {"create_context", create_context, METH_VARARGS, NULL},
    {"create_plan", create_plan, METH_VARARGS, NULL},
    {"choice", choice, METH_O, NULL},
    {"run", run, METH_VARARGS, NULL},
    {"enqueue", enqueue, METH_VARARGS, NULL},
    {"image2d_size", image2d_size, METH_VARARGS, NULL},
    {"address", address, METH_O, NULL},
    {0},
};
