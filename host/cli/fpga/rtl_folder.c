#include "cli/fpga/rtl_folder.h"

#include "cli/input.h"
#include "cli/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_sources(const char *folder, const char *list_path)
{
    char *list = read_text_file(list_path);
    char *sources;
    size_t size;
    FILE *out = allocated(open_memstream(&sources, &size));
    fputs(list, out);
    char *rest;
    for (char *line = strtok_r(list, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const char *name = strtok_r(line, " \t", &(char *){NULL});
        if (!name || strncmp(name, "//", 2) == 0)
            continue;
        char *text = read_text_file(name[0] == '/' ? name : formatted("%s/%s", folder, name));
        fprintf(out, "\n%s", text);
        free(text);
    }
    free(list);
    return allocated(fclose(out) == 0 ? sources : NULL);
}

/* Cores are numbered from 0 with no gaps. */
static size_t count_cores(const char *sources)
{
    static const char declaration[] = "\nmodule " CORE_MODULE;
    size_t count = 0;
    for (const char *at = sources; (at = strstr(at, declaration)); at++)
        count++;
    return count;
}

rtl_folder rtl_folder_read(const char *path)
{
    const char *list_path = formatted("%s/files.f", path);
    if (access(list_path, F_OK) != 0)
        fail("%s has no files.f; give a folder from `clpool fpga generate --vendor rtl`", path);
    rtl_folder folder = {.sources = read_sources(path, list_path)};
    folder.core_count = count_cores(folder.sources);
    if (folder.core_count == 0)
        fail("no file in %s has the module " CORE_MODULE "0", list_path);
    return folder;
}
