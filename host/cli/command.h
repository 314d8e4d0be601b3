/* The commands. Each is defined in a file of its own, and has a row in main.c. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

typedef struct {
    const char *name;
    const char *summary;  /* one line, for `clpool --help` */
    const char *usage;    /* what follows "clpool NAME" */
    const char *details;  /* NULL, or lines that follow the summary in the command's own help */
    const char *examples; /* lines, indented by two spaces */
    /* Takes the NULL-terminated words after the command's name, and returns the exit status. */
    int (*run)(char **words);
} command;

extern const command bench_command;
extern const command devices_command;
extern const command fpga_command;
extern const command explain_command;
extern const command precompile_command;
extern const command run_command;
extern const command tune_command;
extern const command verify_command;

/* The subcommands of `clpool fpga`, whose rows are in fpga/fpga.c. */
extern const command fpga_generate_command;
extern const command fpga_compile_command;
extern const command fpga_check_command;
extern const command fpga_report_command;

#endif
