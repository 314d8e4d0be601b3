#include "cleanup.h"

#include "report.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct draft {
    const char *path;
    const struct draft *next;
} draft;

/* A signal handler may read the list at any time, so it only grows. */
static const draft *_Atomic drafts;

static void remove_drafts(void)
{
    for (const draft *d = drafts; d; d = d->next)
        unlink(d->path);
}

void cleanup_fail_at_once(void)
{
    remove_drafts();
    _exit(EXIT_FAILURE);
}

static void die_of_signal(int number)
{
    remove_drafts();
    signal(number, SIG_DFL);
    raise(number);
}

static void die_of_lost_page(int number)
{
    (void)number;
    static const char message[] =
        "clpool: a file shrank while in use, or its disk filled or failed\n";
    const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    cleanup_fail_at_once();
}

static struct {
    int number;
    struct sigaction action;
} actions[] = {
    {SIGHUP, {.sa_handler = die_of_signal}},
    {SIGINT, {.sa_handler = die_of_signal}},
    {SIGQUIT, {.sa_handler = die_of_signal}},
    {SIGTERM, {.sa_handler = die_of_signal}},
    {SIGPIPE, {.sa_handler = die_of_signal}},
    {SIGXCPU, {.sa_handler = die_of_signal}},
    {SIGABRT, {.sa_handler = die_of_signal}},
    {SIGSEGV, {.sa_handler = die_of_signal}},
    {SIGBUS, {.sa_handler = die_of_lost_page}},
    {SIGXFSZ, {.sa_handler = SIG_IGN}}, /* so that the write fails instead */
};

void cleanup_catch_signals(void)
{
    static bool started;
    for (size_t i = 0; i < sizeof actions / sizeof *actions; i++) {
        struct sigaction inherited;
        if (!started && sigaction(actions[i].number, NULL, &inherited) == 0 &&
            inherited.sa_handler != SIG_DFL)
            actions[i].action = inherited;
        sigaction(actions[i].number, &actions[i].action, NULL);
    }
    if (!started)
        atexit(remove_drafts);
    started = true;
}

void cleanup_remove(const char *path)
{
    cleanup_catch_signals();
    draft *added = allocated(malloc(sizeof *added));
    *added = (draft){path, drafts};
    drafts = added;
}
