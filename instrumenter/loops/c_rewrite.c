#include "c_rewrite.h"

#include "files.h"
#include "hash.h"

#include <string.h>

/* adapters/loops has the other side. Each file has names of its own, as compilers may warn of a second declaration. */
#define RUNTIME_ATTRIBUTES "__attribute__((__nothrow__, __visibility__(\"default\")))"
#define DECLARATIONS                                                                                           \
    "%1$s long instr_loop_enter_%2$x(long *, const char *, unsigned) "                                         \
    "__asm__(\"instr_loop_enter\") " RUNTIME_ATTRIBUTES                                                        \
    "; %1$s void instr_loop_leave_%2$x(long) __asm__(\"instr_loop_leave\") " RUNTIME_ATTRIBUTES                \
    "; static __inline__ __attribute__((__no_instrument_function__, __used__)) void instr_loop_end_%2$x(long " \
    "*instr_visit) { if (*instr_visit) { instr_loop_leave_%2$x(*instr_visit); } }"
#define OPENING                                                                                              \
    "{ static long instr_site_%2$u; long instr_visit_%2$u __attribute__((__cleanup__(instr_loop_end_%1$x), " \
    "__unused__)) = instr_site_%2$u < 0 ? 0 : instr_loop_enter_%1$x(&instr_site_%2$u, \"%3$s\", %4$u);"
#define CLOSING "} /* instr_loop_end */"

/* Lines that are added within an #if move those after it, if the compiler skips them. */
static void restore_lines_after_conditions(struct loop *loop, const struct c_file *file, const struct token *token)
{
    for (const struct token *end = token->branch_end; end && *end[1].text; end = end[1].branch_end) {
        unsigned line = token_line(end, NULL) + 1;
        for (unsigned i = end->start; i < end->end; i++)
            line += file->tokens.text[i] == '\n';
        loop_insert(loop, end->end, format("\n%s %u", file->line_directive, line));
    }
}

static void insert_own_line(struct loop *loop, const struct c_file *file, const struct token *beside, size_t offset,
                            const char *text)
{
    unsigned line = token_line(beside, NULL);
    loop_insert(loop, offset,
                format("\n%1$s %2$u\n%3$s\n%1$s %2$u\n%4$s", file->line_directive, line, text,
                       padding_to(file->tokens.text, offset)));
    restore_lines_after_conditions(loop, file, beside);
}

enum placing { OWN_LINE, END_OF_LINE, SAME_LINE };

static void insert_before(struct loop *loop, const struct c_file *file, const struct token *token, const char *text,
                          enum placing placing)
{
    const char *gap = file->tokens.text + token[-1].end, *end = file->tokens.text + token->start;
    if (token_is_directive(token - 1))
        gap += strcspn(gap, "\n") + 1;
    if (placing != OWN_LINE && gap < end && memchr(gap, '\n', end - gap)) {
        /* The semicolon keeps GCC from taking a block for a misplaced part of the statement before. */
        bool follows_statement = file->gcc && *text == '{' && matches_any(token[-1].text, "; }");
        loop_insert(loop, gap - file->tokens.text, format("%s %s ", follows_statement ? ";" : "", text));
    } else if (placing == SAME_LINE && !token_is_directive(token)) {
        loop_insert(loop, token->start, format("%s ", text));
    } else {
        insert_own_line(loop, file, token, token->start, text);
    }
}

static void insert_after(struct loop *loop, const struct c_file *file, const struct token *token, const char *text,
                         enum placing placing)
{
    const char *after = file->tokens.text + token->end;
    const char *rest = format("%.*s", (int)strcspn(after, "\r\n"), after);
    bool ends_line = token[1].start >= token->end + strlen(rest);
    if (placing == SAME_LINE || (placing == END_OF_LINE && ends_line)) {
        loop_insert(loop, token->end, text);
        return;
    }
    bool is_whole = ends_line && !ends_with(rest, "\\") && (!strstr(rest, "/*") || ends_with(rest, "*/"));
    insert_own_line(loop, file, token, token->end + (is_whole ? strlen(rest) : 0), text);
}

static struct insertions block_around(struct loop loop, const struct c_file *file, const struct token *first,
                                      const struct token *last, enum placing placing)
{
    unsigned suffix = (unsigned)hash_text(0, path_resolved(file->name));
    const char *region_file = escaped(loop_region_file(&loop), "/._- ", "\\%03o");
    insert_before(&loop, file, file->declarations, format(DECLARATIONS, file->cxx ? "extern \"C\"" : "extern", suffix),
                  placing);
    insert_before(&loop, file, first, format(OPENING, suffix, first->start, region_file, loop.line), placing);
    insert_after(&loop, file, last, CLOSING, placing);
    return loop.insertions;
}

void c_rewrite(struct loop *loop, const struct c_file *file, const struct token *first, const struct token *last)
{
    loop->first_line = token_line(first - 1, NULL);
    loop->last_line = token_line(last, NULL);
    if (!file->gcc)
        loop->unquoted = block_around(*loop, file, first, last, OWN_LINE);
    loop->insertions = block_around(*loop, file, first, last, file->gcc ? END_OF_LINE : SAME_LINE);
}
