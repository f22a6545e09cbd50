/* Which of OFA's providers a line names, and which provider really serves it. */
#ifndef REDAPL_PROVIDER_NAME_H
#define REDAPL_PROVIDER_NAME_H

#include <dat2/udat.h>
#include <string.h>

/*
 * Where a line names one of OFA's providers other than libdaplofa, the registry adds this character
 * and that provider's name, such as SCM, to the parameter. No field of dat.conf can hold it.
 */
#define STANDS_IN_FOR "\n"

/*
 * What the registry asks of scm and ucm before it gives them a line. 0 if their protocol can work
 * on the parameter's port, ENOTSUP if rdmacm is to serve it, or the errno that kept them from
 * looking.
 */
__attribute__((visibility("default"))) int redapl_examine(const char *parameter);

#define PROVIDER_ATTRIBUTE	 "REDAPL_PROVIDER"
#define SECOND_ADDRESS_ATTRIBUTE "REDAPL_ALSO_LISTENS_ON"

/* Or NULL. */
static inline const char *named_attribute(const DAT_PROVIDER_ATTR *attr, const char *name)
{
	for (DAT_COUNT i = 0; i < attr->num_provider_specific_attr; i++)
		if (!strcmp(attr->provider_specific_attr[i].name, name))
			return attr->provider_specific_attr[i].value;
	return NULL;
}

/* Such as "redapl scm", or else what another vendor's provider calls itself. */
static inline const char *serving_provider(const DAT_PROVIDER_ATTR *attr)
{
	const char *ours = named_attribute(attr, PROVIDER_ATTRIBUTE);

	return ours ? ours : attr->provider_name;
}

#endif
