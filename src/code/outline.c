#include "code/outline.h"

#include "code/split.h"

#define MAX_HEAD_BYTES 300
#define MAX_SIGNATURE_BYTES 2000
#define MAX_BRACKET_DEPTH 5
#define TAB_WIDTH 8

static const char function_words[] = "def func fn function fun sub defp defmacro macro_rules";
static const char type_words[] = "class struct enum trait impl interface type module namespace mod "
                                 "object record union protocol extension defmodule";
static const char modifiers[] = "pub async export default static public private protected internal "
                                "abstract final sealed unsafe const extern typedef declare local "
                                "override open data partial inline suspend crate super";
static const char statement_words[] = "if for return else while switch case catch do try new await "
                                      "throw match elif with using foreach when go defer select "
                                      "synchronized lock assert yield import from raise let var";
static const char test_words[] = "it test describe context TEST TEST_F TEST_CASE";

static bool starts_among(struct str text, const char *bytes)
{
    return text.len && *text.ptr && strchr(bytes, *text.ptr);
}

static bool ends_among(struct str text, const char *bytes)
{
    return starts_among(str_from(text, text.len - 1), bytes);
}

/* What follows the bracket that closes the one at the start of `text`; empty if none does. */
static struct str after_brackets(struct str text, char close)
{
    for (size_t i = 0, depth = 0; i < text.len && depth < MAX_BRACKET_DEPTH; i++) {
        depth += text.ptr[i] == text.ptr[0];
        if (text.ptr[i] == close && --depth == 0)
            return str_trim(str_from(text, i + 1));
    }
    return STR("");
}

/* The name after a keyword such as `func`, past a Go receiver, generics or Ruby's `self.`. */
static struct str name_after_keyword(struct str rest)
{
    struct str name;

    if (starts_among(rest, "(<"))
        rest = after_brackets(rest, *rest.ptr == '(' ? ')' : '>');
    if (starts_among(rest, "*!"))
        rest = str_trim(str_from(rest, 1));
    do {
        name = split_leading(rest);
        rest = str_from(rest, name.len);
    } while (name.len && (str_skip(&rest, "::") || str_skip(&rest, ".")));
    return name;
}

static bool read_keyword_head(struct str line, struct definition *found)
{
    for (struct str rest = line, word; (word = split_leading(rest)).len;) {
        rest = str_trim(str_from(rest, word.len));
        bool is_type = str_among(word, type_words);
        if (is_type || str_among(word, function_words)) {
            /* `struct tm *parse(...)` is a function, and `struct tm now;` a variable. */
            if (str_among(word, "struct enum union") &&
                (str_has(line, "(") || str_has(line, " = ") || ends_among(line, ";,*")))
                return false;
            size_t target = str_is(word, "impl") ? str_find(rest, STR(" for ")) : STR_NONE;
            found->name =
                name_after_keyword(target == STR_NONE ? rest : str_from(rest, target + 5));
            found->is_type = is_type;
            return found->name.len;
        }
        if (!str_among(word, modifiers))
            break;
        if (str_starts(rest, "("))
            rest = after_brackets(rest, ')');
    }
    return false;
}

static struct str last_identifier(struct str text)
{
    text = str_trim(text);

    size_t from = text.len;
    while (from && split_in_identifier(text.ptr[from - 1]))
        from--;
    return str_from(text, from);
}

/* it("works", ...), or `it "works" do`. */
static bool read_test_head(struct str line, struct definition *found)
{
    struct str word = split_leading(line), rest = str_from(line, word.len + 1);

    if (!starts_among(rest, "'\"`") || !str_among(word, test_words))
        return false;
    found->name = str_slice(str_from(rest, 1), 0, str_find_byte(str_from(rest, 1), *rest.ptr));
    found->is_type = str_among(word, "describe context");
    return true;
}

/* `name = function`, `name: (a) => {`, and at the top level also a table: `name = {`. */
static bool read_assigned_head(struct str line, bool at_top, struct definition *found)
{
    size_t at = MIN(str_find(line, STR(" = ")), str_find(line, STR(": ")));
    struct str target = str_slice(line, 0, at);

    if (at == STR_NONE || str_has(target, "("))
        return false;
    found->name = last_identifier(target);

    struct str value = str_trim(str_from(line, at + 2));
    str_skip(&value, "async ");
    return found->name.len && (str_starts(value, "function") || str_ends(line, "=> {") ||
                               str_ends(line, "=>") || (at_top && ends_among(line, "{[(<")));
}

/* `int name(...) {`, where the parameters and the brace may be on later lines of `onward`. */
static bool read_braced_head(struct str line, struct str onward, struct definition *found)
{
    size_t open = str_find_byte(line, '(');
    struct str before = str_slice(line, 0, open);

    if (open == STR_NONE || str_ends(line, ";") || str_has(before, "=") || str_has(before, "\""))
        return false;
    found->name = last_identifier(
        str_ends(before, ">") ? str_slice(before, 0, str_find_byte(before, '<')) : before);
    if (!found->name.len || (found->name.ptr > line.ptr && found->name.ptr[-1] == '.') ||
        str_among(found->name, "func function") || str_among(split_leading(line), statement_words))
        return false;

    struct str rest = after_brackets(str_slice(onward, open, MAX_SIGNATURE_BYTES), ')'), tail;
    if (!str_line(&rest, &tail))
        return false;
    return str_starts(tail, "{") ||
           (!starts_among(tail, ".,;)") && !str_among(split_leading(tail), statement_words) &&
            (starts_among(tail, ":-") ||
             str_among(split_leading(tail), "const throws noexcept override")) &&
            (str_ends(str_trim(tail), "{") || str_starts(str_trim(rest), "{")));
}

/* `line` is trimmed, and `onward` is the text from its start. */
static bool read_head(struct str line, struct str onward, bool at_top, struct definition *found)
{
    if (line.len > MAX_HEAD_BYTES || !split_in_identifier(*line.ptr))
        return false;
    return read_keyword_head(line, found) || read_test_head(line, found) ||
           read_braced_head(line, onward, found) || read_assigned_head(line, at_top, found);
}

struct reader {
    struct outline *outline;
    const char *closer;  /* what ends the comment or string that is open; NULL if none is */
    uint32_t after_code; /* the line after the last one that belongs to the open definitions */
    struct {
        uint32_t index;
        size_t indent;
    } open[OUTLINE_MAX_DEPTH];
    size_t depth;
};

static size_t count_of(struct str text, const char *mark)
{
    size_t count = 0;

    for (size_t at; (at = str_find(text, str_of(mark))) != STR_NONE; count++)
        text = str_from(text, at + strlen(mark));
    return count;
}

/* Amid a line, a backtick may as well lie within another string, a regex or a comment. */
static bool backtick_opens(struct str line, size_t at)
{
    for (size_t i = 0; i < at; i++)
        if (starts_among(str_from(line, i), "\"'/#"))
            return at + 1 == line.len;
    return true;
}

static enum outline_kind classify(struct reader *reader, struct str line)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "`"};

    if (reader->closer) {
        if (*reader->closer == '*' ? str_has(line, "*/") : count_of(line, reader->closer) % 2)
            reader->closer = NULL;
        return OUTLINE_PROSE;
    }
    if (!line.len)
        return OUTLINE_BLANK;
    if (str_starts(line, "/*")) {
        reader->closer = str_has(line, "*/") ? NULL : "*/";
        return OUTLINE_PROSE;
    }
    if (str_starts(line, "//") || str_is(line, "#") || str_starts(line, "# ") ||
        str_starts(line, "-- "))
        return OUTLINE_PROSE;
    for (size_t i = 0; i < COUNT_OF(quotes) && !reader->closer; i++) {
        size_t at = str_find_byte(line, *quotes[i]);
        if (at != STR_NONE && count_of(line, quotes[i]) % 2 &&
            (*quotes[i] != '`' || backtick_opens(line, at)))
            reader->closer = quotes[i];
    }
    return OUTLINE_CODE;
}

static size_t indent_of(struct str line)
{
    size_t width = 0;

    for (size_t i = 0; i < line.len && (line.ptr[i] == ' ' || line.ptr[i] == '\t'); i++)
        width += line.ptr[i] == '\t' ? TAB_WIDTH : 1;
    return width;
}

/* Whether a line belongs to a definition although it is indented no further than the head. */
static bool goes_on(struct str line)
{
    struct str word = split_leading(line);

    return starts_among(line, "{)]>") || (*line.ptr == '#' && !str_starts(line, "#[")) ||
           str_among(word, "where rescue ensure") ||
           (word.len + 1 == line.len && str_ends(line, ":") && !str_is(word, "try"));
}

static void close_definitions(struct reader *reader, struct str line, size_t indent)
{
    uint32_t number = (uint32_t)reader->outline->lines.len - 1;
    bool is_closer = str_starts(line, "}") || str_is(line, "end");

    while (reader->depth && indent <= reader->open[reader->depth - 1].indent) {
        bool level = indent == reader->open[reader->depth - 1].indent;
        if (line.len && (goes_on(line) || (level && is_closer && str_ends(line, "{"))))
            return;
        reader->outline->definitions.at[reader->open[--reader->depth].index].to =
            level && is_closer ? number + 1 : reader->after_code;
    }
}

/* Comments, decorators, and a C function's return type on a line of its own. */
static uint32_t start_above(const struct reader *reader, uint32_t head)
{
    const struct outline *outline = reader->outline;
    uint32_t from = head, least = 0;

    if (outline->definitions.len) {
        const struct definition *last = &outline->definitions.at[outline->definitions.len - 1];
        least = MAX(last->head + 1, last->to);
        for (; last->parent != OUTLINE_NONE; least = MAX(least, last->to))
            last = &outline->definitions.at[last->parent];
    }
    for (; from > least; from--) {
        struct str line = str_trim(outline_text(outline, from - 1, from));
        bool is_comment = outline->lines.at[from - 1].kind == OUTLINE_PROSE;
        if (is_comment ? str_ends(line, "\"\"\"")
                       : !starts_among(line, "@[") && !str_starts(line, "#[") &&
                             !str_among(split_leading(line), "template") &&
                             !(str_starts(line, "static ") && !str_ends(line, ";")))
            break;
    }
    return from;
}

static void read_line(struct reader *reader, struct str whole)
{
    struct outline *outline = reader->outline;
    struct str line = str_trim(whole);
    uint32_t number = (uint32_t)outline->lines.len - 1;
    bool in_string = reader->closer && *reader->closer != '*';
    enum outline_kind kind = outline->lines.at[number].kind = classify(reader, line);

    if (kind == OUTLINE_CODE) {
        size_t indent = indent_of(whole);
        struct str onward = str_from(outline->text, (size_t)(line.ptr - outline->text.ptr));
        struct definition found = {.head = number, .parent = OUTLINE_NONE};

        close_definitions(reader, line, indent);
        if (reader->depth < OUTLINE_MAX_DEPTH && read_head(line, onward, !indent, &found)) {
            found.from = start_above(reader, number);
            if (reader->depth)
                found.parent = reader->open[reader->depth - 1].index;
            reader->open[reader->depth].index = (uint32_t)outline->definitions.len;
            reader->open[reader->depth++].indent = indent;
            vec_push(&outline->definitions, found);
        }
    }
    if (kind == OUTLINE_CODE || in_string)
        reader->after_code = number + 1;
}

void outline_init(struct outline *outline, struct str text, bool is_code)
{
    struct reader reader = {outline};

    *outline = (struct outline){text};
    for (struct str rest = text, line; str_split(&rest, '\n', &line);) {
        vec_push(&outline->lines, (struct outline_line){(uint32_t)(line.ptr - text.ptr)});
        if (is_code)
            read_line(&reader, line);
        else if (str_trim(line).len)
            outline->lines.at[outline->lines.len - 1].kind = OUTLINE_CODE;
    }
    close_definitions(&reader, STR(""), 0);
}

void outline_release(struct outline *outline)
{
    free(outline->lines.at);
    free(outline->definitions.at);
}

static size_t offset_of(const struct outline *outline, uint32_t line)
{
    return line < outline->lines.len ? outline->lines.at[line].at : outline->text.len;
}

struct str outline_text(const struct outline *outline, uint32_t from, uint32_t to)
{
    return str_slice(outline->text, offset_of(outline, from), offset_of(outline, to));
}

uint32_t outline_line_at(const struct outline *outline, size_t offset)
{
    size_t low = 0, high = outline->lines.len;

    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(outline->lines.at[middle].at <= offset ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

const struct definition *outline_enclosing(const struct outline *outline, uint32_t line)
{
    const struct definition *found = NULL;

    vec_each (definition, &outline->definitions)
        if (definition->from <= line && line < definition->to)
            found = definition;
    return found;
}
