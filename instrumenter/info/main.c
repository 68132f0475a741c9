/* instr-info: the settings, and what this installation supports. */
#include "array.h"
#include "messages.h"
#include "topics.h"

#include <stdio.h>
#include <string.h>

static const struct topic {
    const char *name, *option, *help;
    void (*print)(bool with_option);
} topics[] = {
    {"config-vars", "--full", "the INSTR_* variables; --full explains each", print_variables},
    {"config-summary", NULL, "what this installation supports", print_installation},
    {"counters", NULL, "what this machine can count", print_counters},
};

static void print_help(void)
{
    puts("Usage: instr-info TOPIC\n\nTopics:");
    for (const struct topic *topic = topics; topic < topics + LENGTH(topics); topic++)
        printf("  %-22s %s\n", topic->option ? format("%s [%s]", topic->name, topic->option) : topic->name,
               topic->help);
    puts("\nOptions:\n  --help                 this text\n  --version              the release");
}

static void print_topic(char **arguments)
{
    const struct topic *topic = topics;
    while (topic < topics + LENGTH(topics) && strcmp(topic->name, *arguments) != 0)
        topic++;
    if (topic == topics + LENGTH(topics))
        stop(EXIT_USAGE, "unknown topic '%s'; instr-info --help lists them", *arguments);
    bool with_option = arguments[1] && topic->option && strcmp(arguments[1], topic->option) == 0;
    if (arguments[1 + with_option])
        stop(EXIT_USAGE, "%s does not take '%s'; see instr-info --help", topic->name, arguments[1 + with_option]);
    topic->print(with_option);
}

int main(int count, char **arguments)
{
    tool_name = "instr-info";
    if (count < 2)
        stop(EXIT_USAGE, "name a topic; instr-info --help lists them");
    if (strcmp(arguments[count - 1], "--help") == 0 || strcmp(arguments[count - 1], "-h") == 0)
        print_help();
    else if (strcmp(arguments[count - 1], "--version") == 0)
        puts("instr-info " INSTR_VERSION);
    else
        print_topic(arguments + 1);
    finish_printing();
}
