/* What an IA says of its device and its provider. */
#ifndef REDAPL_IA_ATTRIBUTES_H
#define REDAPL_IA_ATTRIBUTES_H

#include "dapl/object/ia.h"

void ia_name_attributes(struct ia *ia);

#endif
