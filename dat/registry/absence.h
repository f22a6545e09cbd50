/*
 * Saying why an adapter is absent, to a program that wants that one and no other. Some programs try
 * name after name without listing them, so that shows only when one asks again, or exits.
 */
#ifndef REDAPL_ABSENCE_H
#define REDAPL_ABSENCE_H

#include "dat/registry/catalog.h"

#pragma GCC visibility push(hidden)

/* The program has listed the adapters, or opened one. */
void absence_dismiss(void);
/* An open has failed. @by_provider: a provider was asked, and not the registry alone. */
void absence_note(const struct catalog *catalog, const char *name, bool by_provider);

#pragma GCC visibility pop

#endif
