/* A bare OTF2 read: the library decodes every event, and nothing is done with any.
 *
 * usage: read_trace ANCHOR LOCATIONS merged|apart
 *
 * "merged" is OTF2's global reader, which gives the events in order of time; "apart" reads location after location. */
#include <otf2/otf2.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **arguments)
{
    OTF2_Reader *reader = count == 4 ? OTF2_Reader_Open(arguments[1]) : NULL;
    if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader))
        return 1;
    uint64_t locations = strtoull(arguments[2], NULL, 10), total = 0, read = 0;
    bool is_merged = strcmp(arguments[3], "merged") == 0, failed = false;
    for (uint64_t location = 0; location < locations; location++)
        OTF2_Reader_SelectLocation(reader, location);
    OTF2_Reader_OpenEvtFiles(reader);
    for (uint64_t location = 0; location < locations; location++) {
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
        if (is_merged)
            continue;
        failed |= OTF2_Reader_ReadAllLocalEvents(reader, events, &read) || OTF2_Reader_CloseEvtReader(reader, events);
        total += read;
    }
    if (is_merged)
        failed = OTF2_Reader_ReadAllGlobalEvents(reader, OTF2_Reader_GetGlobalEvtReader(reader), &total);
    printf("%llu\n", (unsigned long long)total);
    return OTF2_Reader_Close(reader) || failed;
}
