/*
 * The dat.conf that is installed on a host that has none. Lines may be added to it but never taken
 * out or changed, or in the copies that hosts already have they would pass for the site's.
 */
#include "dat/registry/stock.h"

#include <stdio.h>
#include <string.h>

#include "dat/registry/stock_text.h"

const char stock_text[] = STOCK_TEXT;

bool is_stock_line(const struct conf *conf, const struct conf_line *line)
{
	char text[128];

	if (!conf->stock_from || line->number < conf->stock_from || line->fault || line->kernel ||
	    !line->is_default)
		return false;
	return snprintf(text, sizeof(text),
			"\n%s u%u.%u nonthreadsafe default %s dapl.%u.%u \"%s\" ", line->name,
			line->major, line->minor, line->library, line->major, line->minor,
			line->ia_params) < (int)sizeof(text) &&
	       strstr(stock_text, text);
}
