/* A command's --help, made from its option tables. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "options.h"

void print_help(const command *self, const option_group *groups);

#endif
