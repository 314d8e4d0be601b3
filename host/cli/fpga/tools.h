/* Running the open FPGA tools. They work in a temporary folder, on plain relative names, and no
 * shell reads their arguments, so a user's path is never taken for syntax. */
#ifndef CLI_FPGA_TOOLS_H
#define CLI_FPGA_TOOLS_H

#include <stddef.h>

/* In the work folder, a link to the folder that `clpool fpga generate --vendor rtl` wrote. */
#define IMAGE_LINK "image"

#define MAX_TOOL_WORDS 24

typedef enum {
    TOOL_YOSYS,
    TOOL_NEXTPNR,
    TOOL_VERILATOR,
} tool;

/* The tool's path on $PATH. Without one it fails, saying how to install it. */
const char *tool_find(tool which);

/* Makes the work folder, which is removed when the process ends, however it ends. */
void work_folder_open(const char *image);

/* The path of a file in the work folder. */
const char *work_path(const char *name);

typedef struct {
    const char *words[MAX_TOOL_WORDS]; /* the program's path and its arguments */
    const char *log;                   /* the file in the work folder that takes all it prints */
} tool_call;

/* Runs the calls, `at_once` at a time. If one fails, so does the command, with its log's end. */
void tools_run(const tool_call *calls, size_t count, size_t at_once);

#endif
