#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

bool progress_is_needed(const progress *p)
{
    return p->at_once || p->files[0].size + p->files[1].size > LARGE_BLOCK_BYTES;
}

void progress_update(progress *p, double done)
{
    block_page_out(&p->files[0]);
    block_page_out(&p->files[1]);
    /* A terminal gets one line that changes, and a log a line for each tenth. */
    const bool terminal = isatty(STDERR_FILENO);
    const int step = terminal ? 1 : 10;
    const int percent = (int)(done * 100);
    const double elapsed = seconds_now() - p->started;
    if (percent / step == p->shown / step || (elapsed < 1 && !p->at_once))
        return;
    p->shown = percent;
    fprintf(stderr, "%spooling  %3d%%, %.0f s to go%s", terminal ? "\r" : "", percent,
            elapsed * (1 - done) / done, terminal ? "\033[K" : "\n");
}

void progress_end(const progress *p)
{
    if (p->shown > 0 && isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
