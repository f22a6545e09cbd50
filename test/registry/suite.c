/* Runs a table of CUnit tests, and reports in the project's format. */
#include "test/registry/suite.h"

#include <stdio.h>

int run_tests(const struct test *tests, void (*before_each)(void))
{
	int passed = 0;
	int failed = 0;
	CU_pSuite suite;

	setvbuf(stdout, NULL, _IOLBF, 0);
	CU_initialize_registry();
	suite = CU_add_suite_with_setup_and_teardown("registry", NULL, NULL, before_each, NULL);
	for (; tests->name; tests++) {
		const CU_FailureRecord *failure;

		CU_run_test(suite, CU_add_test(suite, tests->name, tests->run));
		failure = CU_get_failure_list();
		if (!failure && CU_get_number_of_asserts()) {
			printf("PASS %s\n", tests->name);
			passed++;
			continue;
		}
		printf("FAIL %s\n", tests->name);
		for (; failure; failure = failure->pNext)
			printf("    %s:%u: %s\n", failure->strFileName, failure->uiLineNumber,
			       failure->strCondition);
		failed++;
	}
	CU_cleanup_registry();
	printf("%d passed, %d failed\n", passed, failed);
	return failed > 0;
}
