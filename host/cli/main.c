#include <clpool.h>
#include <stdio.h>

int main(void)
{
    printf("clpool %s\n", clpool_version());
    return 0;
}
