/* Running out of descriptors or memory, which is no sign that something is absent. */
#ifndef REDAPL_SHORTAGE_H
#define REDAPL_SHORTAGE_H

#include <dat2/udat.h>
#include <stdbool.h>

bool is_shortage(int error);
/* Finds out by opening that many. If true, errno says which limit was met. */
bool lacks_descriptors(int count);

/*
 * For a survey of the host that reads a failure as absence. It calls the first after each one.
 * The second forgets and returns the errno of any that was a shortage, on this thread, or 0.
 */
void note_shortage(void);
int take_shortage(void);

/* Logs "cannot @action" with the cause, naming the limit where @error comes from one. */
__attribute__((cold)) void log_system_failure(int error, DAT_RETURN_SUBTYPE resource,
					      const char *action);

#endif
