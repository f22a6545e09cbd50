/* Running out of descriptors or memory, which is no sign that something is absent. */
#ifndef REDAPL_SHORTAGE_H
#define REDAPL_SHORTAGE_H

#include <dat2/udat.h>
#include <errno.h>
#include <stdbool.h>

static inline bool is_shortage(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM;
}

/* After a failed call, sets *@shortage to errno if that is one. */
static inline void note_shortage(int *shortage)
{
	if (is_shortage(errno))
		*shortage = errno;
}

/* Finds out by opening that many, 16 at most. If true, errno says which limit was met. */
bool lacks_descriptors(int count);

/* Logs "cannot @action" with the cause, naming the limit where @error comes from one. */
__attribute__((cold)) void log_system_failure(int error, DAT_RETURN_SUBTYPE resource,
					      const char *action);

#endif
