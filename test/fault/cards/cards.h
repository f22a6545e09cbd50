/* For tests that run on a model of a card. */
#ifndef REDAPL_FAULT_CARDS_H
#define REDAPL_FAULT_CARDS_H

#include <stdlib.h>

#include "test/fault/model/model.h"

#include "test/fixture/fixture.h"

/* Defines the test CARD.NAME, which runs the function @name on that card. */
#define ON_CARD(card, name)                                                                        \
	TEST(card, name)                                                                           \
	{                                                                                          \
		use_card(#card);                                                                   \
		name();                                                                            \
	}

#define ON_EVERY_CARD(name)                                                                        \
	ON_CARD(mlx4, name)                                                                        \
	ON_CARD(mlx5, name)                                                                        \
	ON_CARD(mthca, name)                                                                       \
	ON_CARD(irdma, name)                                                                       \
	ON_CARD(i40iw, name)                                                                       \
	ON_CARD(cxgb4, name)                                                                       \
	ON_CARD(bnxt_re, name)                                                                     \
	ON_CARD(qedr, name)                                                                        \
	ON_CARD(hfi1, name)

static inline void set(const char *name, const char *value)
{
	CHECK_EQ(setenv(name, value, 1), 0);
}

/* Call it before any DAT function. */
static inline void use_card(const char *name)
{
	set("DEVICE_MODEL", name);
}

#endif
