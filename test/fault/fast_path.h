/* An exercise of posting and dequeuing. */
#ifndef REDAPL_FAULT_FAST_PATH_H
#define REDAPL_FAULT_FAST_PATH_H

enum {
	ROUNDS = 100
};

void prepare_exercise(void);
/* Returns how many rounds succeeded. Makes no system call itself. */
int exercise(void);

#endif
