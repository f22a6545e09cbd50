/* dat-info's look into running processes, which has options of its own. */
#ifndef REDAPL_INFO_LOOK_H
#define REDAPL_INFO_LOOK_H

#include <getopt.h>

/* getopt_long() gives this for any of them. */
#define OPTION_LOOK 0x100
#define LOOK_OPTIONS                                                                               \
	{ "pid", required_argument, NULL, OPTION_LOOK },                                           \
		{ "processes", no_argument, NULL, OPTION_LOOK },                                   \
		{ "watch", optional_argument, NULL, OPTION_LOOK },                                 \
	{                                                                                          \
		"count", required_argument, NULL, OPTION_LOOK                                      \
	}

/* Reads the arguments again. Gives the exit status. */
int run_look(int argc, char **argv, const char *usage);

#endif
