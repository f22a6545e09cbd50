/* Gives files to a fuzz target, in a build that has no libFuzzer. */
#include <sys/stat.h>

#include "test/fuzz/target.h"

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "rb");
		struct stat status;
		uint8_t *bytes;

		fprintf(stderr, "%s\n", argv[i]);
		REQUIRE(file && fstat(fileno(file), &status) == 0);
		/* Of the exact size, so that AddressSanitizer sees a read past the end. */
		bytes = malloc(status.st_size);
		REQUIRE(bytes && fread(bytes, 1, status.st_size, file) == (size_t)status.st_size);
		fclose(file);
		LLVMFuzzerTestOneInput(bytes, status.st_size);
		free(bytes);
	}
	return 0;
}
