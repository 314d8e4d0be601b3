/* Groups of devices, and their plans. */
#include "native.h"

DEFINE_CAPSULE(clpool_group)
DEFINE_CAPSULE(clpool_group_plan)

static PyObject *names_of(const clpool_group *group)
{
    PyObject *names = PyList_New(0);
    const clpool_context *member;
    for (size_t i = 0; names && (member = clpool_group_context(group, i)); i++) {
        PyObject *name = text_object(clpool_context_device(member)->profile.name);
        if (!name || PyList_Append(names, name) < 0)
            Py_CLEAR(names);
        Py_XDECREF(name);
    }
    return names;
}

static PyObject *create_group(PyObject *Py_UNUSED(module), PyObject *args)
{
    clpool_group_params params = {0};
    int no_compile;
    if (!PyArg_ParseTuple(args, "zzzp", &params.devices, &params.each.image, &params.each.blob,
                          &no_compile) ||
        !may_use_opencl())
        return NULL;
    params.each.no_compile = no_compile;
    clpool_group *group;
    clpool_error error;
    PyThreadState *thread = begin_driver_call();
    const clpool_status status = clpool_group_create(&params, &group, &error);
    end_driver_call(thread);
    if (status != CLPOOL_OK)
        return raise_error(&error);
    PyObject *capsule = clpool_group_capsule(group);
    return capsule ? Py_BuildValue("NN", capsule, names_of(group)) : NULL;
}

static clpool_split split_named(const char *name)
{
    if (strcmp(name, "always") == 0)
        return CLPOOL_SPLIT_ALWAYS;
    return strcmp(name, "never") == 0 ? CLPOOL_SPLIT_NEVER : CLPOOL_SPLIT_IF_FASTER;
}

PyObject *group_plan_object(PyObject *group_and_split, const clpool_desc *desc,
                            const clpool_plan_params *params)
{
    PyObject *group_capsule;
    const char *split;
    if (!PyArg_ParseTuple(group_and_split, "Os", &group_capsule, &split))
        return NULL;
    clpool_group *group = PyCapsule_GetPointer(group_capsule, "clpool_group");
    if (!group)
        return NULL;
    clpool_group_plan *plan;
    clpool_error error;
    PyThreadState *thread = begin_driver_call();
    const clpool_status status =
        clpool_group_plan_create(group, desc, params, split_named(split), &plan, &error);
    end_driver_call(thread);
    return status == CLPOOL_OK ? clpool_group_plan_capsule(plan) : raise_error(&error);
}

clpool_group_plan *as_group_plan(PyObject *capsule)
{
    const char *name = "clpool_group_plan";
    return PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
}

static PyObject *placement(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(args, "On", &capsule, &index))
        return NULL;
    clpool_group_plan *plan = as_group_plan(capsule);
    clpool_placement part;
    if (!plan || !clpool_group_plan_placement(plan, (size_t)index, &part))
        return Py_NewRef(Py_None);
    return Py_BuildValue("N(NLdNLN)", part.plan ? choice_object(part.plan) : Py_NewRef(Py_None),
                         text_object(part.device->profile.name), (long long)part.images,
                         part.seconds, text_object(part.reason), (long long)part.failures,
                         text_object(part.last_failure));
}

PyMethodDef group_functions[] = {
    {"create_group", create_group, METH_VARARGS, NULL},
    {"placement", placement, METH_VARARGS, NULL},
    {0},
};
