/* What is left once every adapter is closed. */
#ifndef REDAPL_FAULT_LEAKS_H
#define REDAPL_FAULT_LEAKS_H

/* What a process keeps by design: the registry's tables, and librdmacm's descriptors. */
struct residue {
	int blocks, descriptors;
};

/* Also that no thread, verbs object or cm_id is left, and no handle outside a pool. */
struct residue measure_residue(void);
void check_residue(struct residue usual);
/* Opens and closes the adapter, so that what is kept by design is there. */
struct residue usual_residue(void);

#endif
