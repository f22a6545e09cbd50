/* The names of return values. */
#include <dat2/dat_ib_extensions.h>

#include "dat/common/status.h"
#include "dat/registry/return_names.h"

/* Types and subtypes have different bits. The first name of a value wins. */
static const struct {
	DAT_RETURN value;
	const char *name;
} names[] = { { DAT_IB_ERR, "DAT_IB_ERR" }, RETURN_NAMES };

static const char *name_of(DAT_RETURN value)
{
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (names[i].value == value)
			return names[i].name;
	return NULL;
}

DAT_RETURN dat_strerror(DAT_RETURN status, const char **type_name, const char **subtype_name)
{
	const char *type = name_of(DAT_GET_TYPE(status));
	const char *subtype = DAT_GET_SUBTYPE(status) ? name_of(DAT_GET_SUBTYPE(status)) : "";

	if (!type_name)
		return bad_argument(2);
	/* Programs print the strings without looking at the result, so both are always set. */
	*type_name = type ? type : "unknown type";
	if (subtype_name)
		*subtype_name = subtype ? subtype : "unknown subtype";
	return type && subtype ? DAT_SUCCESS : bad_argument(1);
}
