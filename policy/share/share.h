/* Divides cores over a tree by weighted max-min fairness. */
#pragma once

#include <stddef.h>

/* Each class gets only what the classes before it leave. That also holds within a cap. */
typedef enum DemandClass {
	DEMAND_ORDINARY,
	DEMAND_NICE,
	DEMAND_CLASS_COUNT,
} DemandClass;

typedef struct Share {
	size_t parent; /* an earlier entry; entry 0 is the root */
	double weight; /* siblings with weight 0 equally split what the others leave */
	double cap;    /* INFINITY for none */
	double demand[DEMAND_CLASS_COUNT]; /* of a leaf; 0 elsewhere */

	double grant; /* the result */
} Share;

void shares_divide(Share *tree, size_t count, double cores);
