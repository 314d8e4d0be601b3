#include "fpga/files.h"

#include "base/error.h"
#include "build/source.h"

#include <stdlib.h>
#include <string.h>

clpool_status close_text(FILE *out, clpool_error *error)
{
    const bool failed = ferror(out) != 0;
    return fclose(out) != 0 || failed ? OUT_OF_MEMORY(error) : CLPOOL_OK;
}

clpool_status design_file_close(design_files_t *files, clpool_error *error)
{
    if (!files->open)
        return CLPOOL_OK;
    const clpool_status status = close_text(files->open, error);
    files->open = NULL;
    files->design->files[files->design->file_count - 1].text = files->text;
    return status;
}

clpool_status design_file_open(design_files_t *files, const char *name, FILE **out,
                               clpool_error *error)
{
    TRY(design_file_close(files, error));
    clpool_fpga_design *design = files->design;
    clpool_fpga_file *longer = realloc(design->files, (design->file_count + 1) * sizeof *longer);
    if (!longer)
        return OUT_OF_MEMORY(error);
    design->files = longer;
    clpool_fpga_file *file = &design->files[design->file_count++];
    *file = (clpool_fpga_file){.name = strdup(name)};
    if (file->name)
        files->open = open_memstream(&files->text, &files->size);
    *out = files->open;
    return *out ? CLPOOL_OK : OUT_OF_MEMORY(error);
}

clpool_status write_embedded(FILE *out, const char *path, clpool_error *error)
{
    char *text;
    TRY(source_expand(path, &text, error));
    fputs(text, out);
    free(text);
    return CLPOOL_OK;
}

clpool_status design_file_copy(design_files_t *files, const char *path, clpool_error *error)
{
    FILE *out;
    TRY(design_file_open(files, strrchr(path, '/') + 1, &out, error));
    return write_embedded(out, path, error);
}
