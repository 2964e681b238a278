/* cgquota-keeper: holds the jobs' scope open. systemd removes a scope whose last process has gone,
 * and with it the usage of any job that ended while the agent was away. */
#include <unistd.h>

int main(void)
{
	for (;;)
		pause();
}
