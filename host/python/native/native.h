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

typedef struct {
    int count;
    int64_t at[CLPOOL_MAX_DIMS];
} per_dim_t;

/* From a tuple of integers, or None for zeros. Entries past CLPOOL_MAX_DIMS are only counted. */
int to_per_dim(PyObject *object, void *result);

/* From an integer, to a pointer or an OpenCL handle. */
int to_pointer(PyObject *object, void *result);

/* From a capsule of describe(), to a pointer to its clpool_desc. */
int to_desc(PyObject *capsule, void *result);

extern PyMethodDef layer_functions[];
extern PyMethodDef device_functions[];

#endif
