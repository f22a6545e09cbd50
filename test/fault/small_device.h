/* The limits of the device that small_device.c presents. */
#ifndef REDAPL_FAULT_SMALL_DEVICE_H
#define REDAPL_FAULT_SMALL_DEVICE_H

enum {
	SMALL_READ_SEGMENTS = 1,
#ifdef FOR_CONFORMANCE /* enough for what the conformance suite asks of every device */
	SMALL_SEGMENTS = 4,
	SMALL_READS = 4,
	SMALL_QUEUE_DEPTH = 1025,
	SMALL_CQ_DEPTH = 6000,
#else
	SMALL_SEGMENTS = 3,
	SMALL_READS = 2,
	SMALL_QUEUE_DEPTH = 130,
	SMALL_CQ_DEPTH = 300,
#endif
};

#endif
