#include "fuzz.h"

#include "text/paths/citations.h"

static bool check(void *ctx, struct citation cited)
{
    const struct str *text = ctx;

    assert((cited.kind == CITES_LINE) == (cited.line > 0));
    assert((cited.kind == CITES_TEST) == (cited.test.len > 0));
    assert(cited.path.len && cited.path.len <= CITATION_MAX_PATH);
    assert(cited.path.ptr >= text->ptr && cited.path.ptr + cited.path.len <= text->ptr + text->len);
    assert(str_find_byte(cited.path, '\0') == STR_NONE);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct str text = fuzz_input(data, size);

    citations_scan(text, check, &text);
    return 0;
}
