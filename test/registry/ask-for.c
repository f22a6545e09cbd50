/* ask-for STEP...: tries to open each name. The steps --list, --fork and --mark do as they say. */
#include <dat2/udat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void run_child(void)
{
	if (!fork())
		exit(0);
	wait(NULL);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		DAT_EVD_HANDLE async_evd = DAT_HANDLE_NULL;
		DAT_IA_HANDLE ia;
		DAT_COUNT count;

		if (!strcmp(argv[i], "--list"))
			dat_registry_list_providers(0, &count, NULL);
		else if (!strcmp(argv[i], "--mark"))
			fputs("mark\n", stderr);
		else if (!strcmp(argv[i], "--fork"))
			run_child();
		else if (!dat_ia_open(argv[i], 8, &async_evd, &ia))
			dat_ia_close(ia, DAT_CLOSE_ABRUPT_FLAG);
	}
	return 0;
}
