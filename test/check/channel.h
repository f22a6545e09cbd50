/* The plain TCP connections over which two hosts keep in step. */
#ifndef REDAPL_CHECK_CHANNEL_H
#define REDAPL_CHECK_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>

/* Both give up the run if they cannot. The first listens on every address, and may choose *@port.
 */
int channel_listen(unsigned *port);
int channel_connect(const char *host, unsigned port);

/* These return -1, with errno set, if they cannot. A wait of -1 seconds has no end. */
int channel_accept(int listener, int seconds);
/* To the very address that @channel reached. */
int channel_connect_again(int channel);

bool channel_send(int channel, const void *message, size_t size);
bool channel_receive(int channel, void *message, size_t size, int seconds);
/* For text that was received, and that this terminal will show. */
void channel_make_printable(char *text, size_t size);

/* Whether both ends are on one host. */
bool channel_is_local(int channel);

#endif
