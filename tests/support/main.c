#include "support/support.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    Suite *suite = suite_create(argc > 0 ? argv[0] : "clpool");
    TCase *tests = tcase_create("all");
    add_tests(tests);
    suite_add_tcase(suite, tests);
    check_set_max_msg_size(4 * sizeof failure);
    SRunner *runner = srunner_create(suite);
    /* One process, so that the tests share a context and its compiled programs. */
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
