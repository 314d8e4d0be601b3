/* Removing half-written files when the process ends early. */
#ifndef CLI_CLEANUP_H
#define CLI_CLEANUP_H

/* Catches the fatal signals that the process did not start out ignoring. main() calls it first.
 * An OpenCL compiler may put in handlers of its own, and calling it again takes them back. */
void cleanup_catch_signals(void);

/* Names a file to remove if it is still there when the process ends. `path` must last till then. */
void cleanup_remove(const char *path);

/* Removes those files, and fails with no exit handler run. */
__attribute__((noreturn)) void cleanup_fail_at_once(void);

#endif
