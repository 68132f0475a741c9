/* A bare OTF2 read: the library decodes every event, and nothing is done with any. Prints their number.
 *
 * usage: read_trace ANCHOR merged|apart
 *
 * "merged" is OTF2's global reader, which gives the events in order of time; "apart" reads location after location. */
#include <otf2/otf2.h>

#include <stdio.h>
#include <string.h>

enum { MOST_LOCATIONS = 1 << 20 };

static OTF2_LocationRef locations[MOST_LOCATIONS];
static int location_count;

static OTF2_CallbackCode select_location(void *reader, OTF2_LocationRef location, OTF2_StringRef name,
                                         OTF2_LocationType type, uint64_t events, OTF2_LocationGroupRef group)
{
    (void)name, (void)type, (void)events, (void)group;
    if (location_count == MOST_LOCATIONS || OTF2_Reader_SelectLocation(reader, location))
        return OTF2_CALLBACK_INTERRUPT;
    locations[location_count++] = location;
    return OTF2_CALLBACK_SUCCESS;
}

static bool select_locations(OTF2_Reader *reader)
{
    uint64_t read;
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, select_location);
    bool failed = !definitions || OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, reader) ||
                  OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &read);
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    return !failed;
}

int main(int count, char **arguments)
{
    OTF2_Reader *reader = count == 3 ? OTF2_Reader_Open(arguments[1]) : NULL;
    if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader) || !select_locations(reader))
        return 1;
    uint64_t total = 0, read = 0;
    bool is_merged = strcmp(arguments[2], "merged") == 0, failed = false;
    OTF2_Reader_OpenEvtFiles(reader);
    for (int i = 0; i < location_count; i++) {
        OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, locations[i]);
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
