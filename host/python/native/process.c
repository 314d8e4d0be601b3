/* Keeping OpenCL calls apart from a fork and from the end of the process. */
#include "native.h"

#include <pthread.h>

/* An OpenCL runtime's threads do not survive fork(), so a child would wait on them for ever. */
static bool is_opened, is_forked;

/* Each call that runs without the GIL holds this for reading. */
static pthread_rwlock_t driver_calls = PTHREAD_RWLOCK_INITIALIZER;

/* Python does not wait for daemon threads, and a driver's own exit handlers would pull it down
 * under any that is still inside it. This runs first, when no thread can take the GIL again. */
static void await_driver_calls(void)
{
    if (is_owner() && pthread_rwlock_wrlock(&driver_calls) == 0)
        pthread_rwlock_unlock(&driver_calls);
}

static void note_fork(void)
{
    is_forked = true;
}

bool is_owner(void)
{
    if (!is_opened) {
        is_opened = true;
        pthread_atfork(NULL, NULL, note_fork);
        Py_AtExit(await_driver_calls);
    }
    return !is_forked;
}

bool may_use_opencl(void)
{
    if (is_owner())
        return true;
    raise_error(&(clpool_error){
        CLPOOL_UNSUPPORTED, "this process was forked from one that had opened an OpenCL device; "
                            "start it with multiprocessing's \"spawn\" method"});
    return false;
}

PyThreadState *begin_driver_call(void)
{
    pthread_rwlock_rdlock(&driver_calls);
    return PyEval_SaveThread();
}

void end_driver_call(PyThreadState *thread)
{
    pthread_rwlock_unlock(&driver_calls);
    PyEval_RestoreThread(thread);
}
