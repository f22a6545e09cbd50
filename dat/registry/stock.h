/* The dat.conf that is installed on a host that has none. */
#ifndef REDAPL_STOCK_H
#define REDAPL_STOCK_H

#include "dat/registry/conf.h"

extern const char stock_text[];

/* Whether @line follows the file's stock mark, and still means what it did when it was installed.
 */
bool is_stock_line(const struct conf *conf, const struct conf_line *line);

#endif
