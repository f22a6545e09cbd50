/* Prints what a bug report needs to know. Both are bodies for run_test(). */
#ifndef REDAPL_CHECK_DESCRIBE_H
#define REDAPL_CHECK_DESCRIBE_H

void describe_host(void);
/* Does not pass if the adapter cannot be used. */
void describe_adapter(void);

#endif
