/* Fuzzes dat.conf's parser. An entry, written out again, must parse to the same entry. */
#include "dat/registry/conf.h"

#include "test/fuzz/target.h"

static void write_quoted(FILE *out, const char *field)
{
	fputc('"', out);
	for (; *field; field++) {
		if (*field == '"' || *field == '\\')
			fputc('\\', out);
		fputc(*field, out);
	}
	fputs("\" ", out);
}

static void write_entry(FILE *out, const struct conf_line *line)
{
	write_quoted(out, line->name);
	fprintf(out, "%c%u.%u %sthreadsafe %sdefault ", line->kernel ? 'k' : 'u', line->major,
		line->minor, line->thread_safe ? "" : "non", line->is_default ? "" : "non");
	write_quoted(out, line->library);
	fputs("dapl.2.0 ", out);
	write_quoted(out, line->ia_params);
	write_quoted(out, line->platform_params);
}

static void require_same(const struct conf_line *a, const struct conf_line *b)
{
	REQUIRE(a->fault == b->fault && a->kernel == b->kernel);
	REQUIRE(a->major == b->major && a->minor == b->minor);
	REQUIRE(a->thread_safe == b->thread_safe && a->is_default == b->is_default);
	REQUIRE(!strcmp(a->name, b->name) && !strcmp(a->library, b->library));
	REQUIRE(!strcmp(a->ia_params, b->ia_params));
	REQUIRE(!strcmp(a->platform_params, b->platform_params));
}

static void check_entry(const struct conf_line *line)
{
	struct conf again;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	REQUIRE(line->name[0] && strlen(line->name) < DAT_NAME_MAX_LENGTH && line->library[0]);
	write_entry(out, line);
	fclose(out);
	REQUIRE(conf_parse(text, size, &again) && again.count == 1);
	require_same(line, again.lines);
	conf_free(&again);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	unsigned last_number = 0;
	struct conf conf;

	REQUIRE(conf_parse((const char *)bytes, size, &conf));
	for (size_t i = 0; i < conf.count; i++) {
		const struct conf_line *line = &conf.lines[i];

		REQUIRE(line->number > last_number && line->number <= size);
		last_number = line->number;
		if (line->fault)
			REQUIRE(strchr(line->fault, ':'));
		else
			check_entry(line);
	}
	conf_free(&conf);
	return 0;
}
