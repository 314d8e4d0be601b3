/* clpool._native: the C interface, as plain functions over capsules. _native.pyi describes them. */
#ifndef PYTHON_NATIVE_H
#define PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <clpool.h>

/* Raises the exception for a failure, and returns NULL. */
PyObject *raise_error(const clpool_error *error);

/* Text from the library or a driver, which need not be UTF-8. */
PyObject *text_object(const char *text);

PyObject *tuple_of(const int64_t *values, int count);

/* These three are "O&" converters. */

/* From a tuple of integers, or None for zeros, to a clpool_shape. Entries that do not fit are only
 * counted. */
int to_shape(PyObject *object, void *result);

/* From an integer, to a pointer or an OpenCL handle. */
int to_pointer(PyObject *object, void *result);

/* From a capsule of describe(), to a pointer to its clpool_desc. */
int to_desc(PyObject *capsule, void *result);

/* Whether this process, and not one that it was forked from, opened OpenCL. The second raises. */
bool is_owner(void);
bool may_use_opencl(void);

/* Defines TYPE_capsule(), which takes over one of the library's handles. The capsule has the type's
 * name. A forked process leaves the handle alone. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_CAPSULE(type)                                           \
    static void free_##type(PyObject *capsule)                         \
    {                                                                  \
        type *handle = PyCapsule_GetPointer(capsule, #type);           \
        if (is_owner())                                                \
            type##_destroy(&handle);                                   \
    }                                                                  \
    static PyObject *type##_capsule(type *handle)                      \
    {                                                                  \
        PyObject *capsule = PyCapsule_New(handle, #type, free_##type); \
        if (!capsule)                                                  \
            type##_destroy(&handle);                                   \
        return capsule;                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* These release the GIL around a long call, which the process then waits for before it exits. */
PyThreadState *begin_driver_call(void);
void end_driver_call(PyThreadState *thread);

PyObject *choice_object(const clpool_plan *plan);

/* A group stands in for a context as a tuple of its capsule and the name of a split. */
PyObject *group_plan_object(PyObject *group_and_split, const clpool_desc *desc,
                            const clpool_plan_params *params);

/* NULL, with nothing raised, for another kind of plan. */
clpool_group_plan *as_group_plan(PyObject *capsule);

extern PyMethodDef group_functions[];
extern PyMethodDef layer_functions[];
extern PyMethodDef device_functions[];

#endif
